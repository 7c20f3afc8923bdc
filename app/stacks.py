"""The query and the measurement that every lesson about a deep stack shares."""

import math
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from app import parameters as p
from app.language import _
from app.lesson import Record
from app.memory import COMPUTED, DRAWS
from app.query import ControlState, Query, Refusal, hide
from app.sources import source_named
from app.workload import checkpoint
from engine.activations import ACTIVATIONS
from engine.arrays import Array
from engine.diagnosis import percentile
from engine.initializers import INITIALIZERS
from engine.measurement import Flow, Measurement, measure
from engine.network import Network, draw
from engine.scalers import SCALERS
from engine.theory import predict

# The cost of a layer in one trial is n_out·(n_in + 2·batch) + LAYER_COST.
LAYER_COST = 2_500
COST_LIMIT = 55_000_000
COST_PER_MILLISECOND = 50_000
# One network's activations stay in memory for the backward pass.
MOST_ACTIVATIONS = 8_400_000
USUAL_WIDTHS = "784-256-64-10"


class Band(Record):
    """log10 by layer; null is exactly zero. `low` and `high` are the 10th and 90th percentile over trials."""

    median: list[float | None]
    low: list[float | None]
    high: list[float | None]
    theory: list[float | None] | None


def logs(values: Array) -> list[float | None]:
    return [None if value == -math.inf else value for value in values.tolist()]


def band(measured: Array, theory: Array | None) -> Band:
    median, low, high = (logs(percentile(measured, share)) for share in (0.5, 0.1, 0.9))
    return Band(median=median, low=low, high=high, theory=None if theory is None else logs(theory))


def cached_draw(*request: Any) -> Array:
    checkpoint()
    return DRAWS.recall(request, lambda: draw(*request))


def batch_weight(network: Network, batch: int) -> int:
    """A diagonal stack that is not scale-free may have to run unit by unit, in twice the time and memory."""
    return 2 * batch if network.initializer.is_diagonal and not network.is_scale_free else batch


def trial_cost(network: Network, batch: int) -> float:
    drawing, rows = network.initializer.draw_cost, batch_weight(network, batch)
    return sum(fan_out * (drawing * fan_in + 2 * rows) + LAYER_COST for fan_in, fan_out in network.fans)


class StackQuery(Query):
    usual_trials: ClassVar[int] = 5

    depth: Annotated[int, p.DEPTH] = 30
    width: Annotated[int, p.WIDTH] = 64
    shape: Annotated[str | None, p.SHAPE] = None
    widths: Annotated[str | None, p.WIDTHS] = None
    activation: Annotated[str, p.ACTIVATION] = "linear"
    bias_std: Annotated[float, p.BIAS_STD] = 0
    dataset: Annotated[str, p.INPUT_DATASET] = "gaussian"
    scaler: Annotated[str, p.SCALER] = "standard"
    batch: Annotated[int, p.BATCH] = 32
    trials: Annotated[int | None, p.TRIALS] = None
    seed: Annotated[int, p.SEED] = 0

    def networks(self) -> list[Network]:
        """Those that count towards the cost limit."""
        raise NotImplementedError

    def resolved(self) -> Self:
        query = self.with_defaults(shape="equal" if self.widths is None else "typed")
        if query.shape == "typed":
            query = query.with_defaults(widths=USUAL_WIDTHS)
        networks = query.networks()
        cost = sum(trial_cost(network, query.batch) for network in networks)
        query = query.with_defaults(trials=max(1, min(self.usual_trials, int(COST_LIMIT / cost))))
        held = max(sum(network.widths) * batch_weight(network, query.batch) for network in networks)
        excess = max(cost * query.trial_count / COST_LIMIT, held / MOST_ACTIVATIONS)
        if excess > 1:
            message = _("That is {excess} times as much work as one request may take. Reduce {names}.")
            names = ["widths"] if query.shape == "typed" else ["depth", "width"]
            names += ["batch", "trials"] if query.trial_count > 1 else ["batch"]
            raise Refusal(names[0], message.format(excess=f"{math.ceil(excess * 10) / 10:g}", names=", ".join(names)))
        return query

    @property
    def trial_count(self) -> int:
        return self.trials or 1

    def milliseconds(self) -> float:
        cost = sum(trial_cost(network, self.batch) for network in self.networks())
        return cost * self.trial_count / COST_PER_MILLISECOND

    def control_states(self) -> dict[str, ControlState]:
        unused = ["depth", "width"] if self.shape == "typed" else ["widths"]
        return hide(*unused, *(["scaler"] if self.dataset == "gaussian" else []))

    def layer_widths(self) -> tuple[int, ...]:
        if self.shape == "typed":
            widths = [int(width) for width in (self.widths or USUAL_WIDTHS).split("-")]
        else:
            along = np.linspace(0, 1, self.depth + 1)
            narrowing = {"funnel": along, "bottleneck": 1 - np.abs(2 * along - 1)}.get(self.shape or "", 0 * along)
            widths = np.maximum(1, np.round(self.width / 8**narrowing)).astype(int).tolist()
        if self.dataset != "gaussian":
            widths[0] = len(source_named(self.dataset).features)
        return tuple(widths)

    def network(self, init: str, weight_scale: float) -> Network:
        activation = ACTIVATIONS[self.activation]
        return Network(self.layer_widths(), activation, INITIALIZERS[init], weight_scale, self.bias_std)

    def _input(self) -> tuple[Any, Array | None]:
        """A key for the input rows, and the rows."""
        if self.dataset == "gaussian":
            return None, None
        source = source_named(self.dataset)

        def scaled() -> Array:
            rows = source.complete_rows(source.features)
            return SCALERS[self.scaler].fit(rows).transform(rows)

        key = ("input", source.key, self.scaler)
        return key, COMPUTED.recall(key, scaled)

    def measure(self, network: Network) -> Measurement:
        input_key, rows = self._input()
        # A scale-free network is measured once, at scale 1. Any other scale is an exact shift of that.
        base = replace(network, weight_scale=1) if network.is_scale_free else network
        measurement = COMPUTED.recall(
            ("stack", base, self.batch, self.trials, self.seed, input_key),
            lambda: measure(base, self.batch, self.trial_count, self.seed, rows, cached_draw),
        )
        return measurement.rescaled(network.weight_scale) if network.is_scale_free else measurement

    def predict(self, network: Network) -> Flow | None:
        return predict(network, self.batch, self._input()[1])
