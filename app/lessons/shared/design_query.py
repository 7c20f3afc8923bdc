"""The switches for norms and skips, in every lesson that offers them."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from app.core import parameters as p
from app.core.language import _
from app.core.query import ControlState, hide
from app.core.refusal import Refusal
from app.lessons.shared.network_query import NetworkQuery
from engine.blocks import SKIPS, Design
from engine.network import Network
from engine.norms import NORMS


class DesignQuery(NetworkQuery):
    norm: Annotated[str, p.NORM] = "none"
    skip: Annotated[str, p.SKIP] = "none"
    branch_scale: Annotated[float | Literal["auto"], p.BRANCH_SCALE] = 1

    def design(self) -> Design:
        design = Design(NORMS.get(self.norm), SKIPS[self.skip])
        if not design.has_skip:
            return design
        depth = len(self.layer_widths()) - 1
        return replace(design, branch_scale=1 / math.sqrt(depth) if self.branch_scale == "auto" else self.branch_scale)

    def network(self, init: str, weight_scale: float) -> Network:
        return replace(super().network(init, weight_scale), design=self.design())

    def control_states(self) -> dict[str, ControlState]:
        design = self.design()
        scale = {"branch_scale": ControlState(value=design.branch_scale)} if design.has_skip else hide("branch_scale")
        return super().control_states() | scale


def require_enough_examples(network: Network, batch: int) -> None:
    if batch == 1 and network.design.norm and network.design.norm.spans_batch:
        message = _("Batch norm needs a batch of at least 2, since one example has no spread to divide by.")
        raise Refusal("batch", message)
