"""The switches for norms and skips, in every lesson that offers them."""

import math
from dataclasses import replace
from typing import Annotated, Literal, Self

from app.core import parameters as p
from app.core.language import _
from app.core.query import ControlState, hide
from app.core.refusal import Refusal, Remedy
from app.lessons.shared.network_query import NetworkQuery
from engine.blocks import SKIPS, Design
from engine.network import Network
from engine.norms import NORMS


class DesignQuery(NetworkQuery):
    norm: Annotated[str, p.NORM] = "none"
    skip: Annotated[str, p.SKIP] = "none"
    branch_scale: Annotated[float | Literal["auto"], p.BRANCH_SCALE] = 1
    batch: Annotated[int, p.BATCH] = 32

    def design(self) -> Design:
        design = Design(NORMS.get(self.norm), SKIPS[self.skip])
        if not design.has_skip:
            return design
        depth = len(self.layer_widths()) - 1
        return replace(design, branch_scale=1 / math.sqrt(depth) if self.branch_scale == "auto" else self.branch_scale)

    def network(self, init: str, weight_scale: float) -> Network:
        return replace(super().network(init, weight_scale), design=self.design())

    def norms(self) -> list[str]:
        """The norm of each network that the query runs."""
        return [self.norm]

    @property
    def least_batch(self) -> int:
        return 2 if any(name in NORMS and NORMS[name].spans_batch for name in self.norms()) else 1

    def resolved(self) -> Self:
        if self.batch < self.least_batch:
            message = _("Batch norm needs a batch of at least 2, since one example has no spread to divide by.")
            raise Refusal("batch", message, remedy=Remedy(settings={"batch": self.least_batch}, display=message))
        return super().resolved()

    def stops_of(self, name: str) -> list[float]:
        return [stop for stop in super().stops_of(name) if name != "batch" or stop >= self.least_batch]

    def control_states(self) -> dict[str, ControlState]:
        design, states = self.design(), super().control_states()
        if self.least_batch > 1:
            states.setdefault("batch", ControlState(stops=self.stops_of("batch")))
        scale = {"branch_scale": ControlState(value=design.branch_scale)} if design.has_skip else hide("branch_scale")
        return states | scale
