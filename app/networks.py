"""The parameters that describe a network, in every lesson that has one."""

import math
from typing import Annotated, Self

import numpy as np

from app import parameters as p
from app.language import _
from app.query import ControlState, Refusal, hide
from app.sources import DataQuery
from engine.activations import ACTIVATIONS
from engine.initializers import INITIALIZERS
from engine.network import Network

USUAL_WIDTHS = "784-256-64-10"
# The narrowest layer of a funnel or a bottleneck is this many times narrower than the widest.
NARROWING = 8


class NetworkQuery(DataQuery):
    depth: Annotated[int, p.DEPTH] = 30
    width: Annotated[int, p.WIDTH] = 64
    shape: Annotated[str | None, p.SHAPE] = None
    widths: Annotated[str | None, p.WIDTHS] = None
    activation: Annotated[str, p.ACTIVATION] = "relu"
    bias_std: Annotated[float, p.BIAS_STD] = 0

    def resolved(self) -> Self:
        query = self.with_defaults(shape="equal" if self.widths is None else "typed")
        return query.with_defaults(widths=USUAL_WIDTHS) if query.shape == "typed" else query

    def refuse_excess(self, excess: float, *other_causes: str) -> None:
        if excess > 1:
            names = [*(["widths"] if self.shape == "typed" else ["depth", "width"]), *other_causes]
            message = _("That is {excess} times as much work as one request may take. Reduce {names}.")
            raise Refusal(names[0], message.format(excess=f"{math.ceil(excess * 10) / 10:g}", names=", ".join(names)))

    def control_states(self) -> dict[str, ControlState]:
        return super().control_states() | (hide("depth", "width") if self.shape == "typed" else hide("widths"))

    def input_width(self) -> int | None:
        """The number of features, where a table sets it."""
        return None

    def layer_widths(self) -> tuple[int, ...]:
        if self.shape == "typed":
            widths = [int(width) for width in (self.widths or USUAL_WIDTHS).split("-")]
        elif self.shape in ("funnel", "bottleneck"):
            along = np.linspace(0, 1, self.depth + 1)
            narrowed = along if self.shape == "funnel" else 1 - np.abs(2 * along - 1)
            widths = np.maximum(1, np.round(self.width / NARROWING**narrowed)).astype(int).tolist()
        else:
            widths = [self.width] * (self.depth + 1)
        return (self.input_width() or widths[0], *widths[1:])

    def network(self, init: str, weight_scale: float) -> Network:
        activation = ACTIVATIONS[self.activation]
        return Network(self.layer_widths(), activation, INITIALIZERS[init], weight_scale, self.bias_std)
