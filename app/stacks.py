"""The query and the measurement that every lesson about a deep stack shares."""

import math
import operator
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from app import parameters as p
from app.language import _
from app.lesson import Link, Record
from app.memory import COMPUTED, DRAWS
from app.networks import NetworkQuery
from app.query import ControlState, hide
from app.workload import checkpoint
from engine.arrays import Array
from engine.diagnosis import Verdict, float_limits, percentile, trends
from engine.measurement import Flow, Measurement, measure
from engine.network import Network, draw
from engine.scalers import SCALERS
from engine.theory import predict

# The cost of a layer in one trial is n_out·n_in + 2·batch·(n_out + ROW_COST) + LAYER_COST.
ROW_COST = 4  # every row carries its own power of ten, however narrow the layer
LAYER_COST = 2_500
COST_LIMIT = 55_000_000
COST_PER_MILLISECOND = 100_000
# One network's activations and weights stay in memory for the backward pass.
MOST_ACTIVATIONS = 8_800_000
MOST_WEIGHTS = 32_000_000
WORKING_LAYERS = 6  # the layer being computed needs this many times its activations besides
MOST_INPUT_CELLS = 500_000
# What the training lesson can afford for its usual number of steps.
TRAINABLE_DEPTH = 100
TRAINABLE_WEIGHTS = 450_000
TRAINABLE_UNITS = 15_000


class Band(Record):
    """log10 by layer; null is exactly zero. `low` and `high` are the 10th and 90th percentile over trials."""

    median: list[float | None]
    low: list[float | None]
    high: list[float | None]
    theory: list[float | None] | None


class Verdicts(Record):
    forward: Verdict
    backward: Verdict


class Factors(Record):
    forward: float | None
    backward: float | None


class FloatEvent(Record):
    direction: Literal["forward", "backward"]
    format: str
    event: Literal["overflow", "underflow"]
    layer: int
    log10_limit: float


class Curves(Record):
    weight_scale: float
    activation_log10_rms: Band
    gradient_log10_rms: Band
    verdict: Verdicts
    log10_factor_per_layer: Factors
    float_limits: list[FloatEvent] = Field(description="Where the median RMS first leaves each format's range.")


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
    return sum(
        count * (drawing * fan_in * fan_out + 2 * rows * (fan_out + ROW_COST) + LAYER_COST)
        for (fan_in, fan_out), count in Counter(network.fans).items()
    )


def memory_excess(network: Network, batch: int) -> float:
    widths = network.widths + (max(network.widths),) * WORKING_LAYERS
    activations = (sum(widths) + ROW_COST * len(widths)) * batch_weight(network, batch)
    weights = sum(map(operator.mul, network.widths, network.widths[1:]))
    return max(activations / MOST_ACTIVATIONS, weights / MOST_WEIGHTS)


class StackQuery(NetworkQuery):
    usual_trials: ClassVar[int] = 5

    dataset: Annotated[str, p.INPUT_DATASET] = "gaussian"
    scaler: Annotated[str, p.SCALER] = "standard"
    batch: Annotated[int, p.BATCH] = 32
    trials: Annotated[int | None, p.TRIALS] = None
    seed: Annotated[int, p.SEED] = 0

    def networks(self) -> list[Network]:
        """Those that count towards the cost limit."""
        raise NotImplementedError

    def cost_per_trial(self) -> float:
        return sum(trial_cost(network, self.batch) for network in self.networks())

    def sizes(self) -> tuple[str, ...]:
        return (*super().sizes(), "batch", "trials")

    def causes(self) -> tuple[str, ...]:
        return tuple(name for name in super().causes() if name != "trials" or self.trial_count > 1)

    def excess(self) -> float:
        held = max(memory_excess(network, self.batch) for network in self.networks())
        return max(self.cost_per_trial() * self.trial_count / COST_LIMIT, held)

    def resolved(self) -> Self:
        self.require_affordable()
        return super().resolved().with_defaults(trials=min(self.usual_trials, int(COST_LIMIT / self.cost_per_trial())))

    @property
    def trial_count(self) -> int:
        return self.trials or 1

    def milliseconds(self, figures: tuple[str, ...]) -> float:
        cells = 0 if self.dataset == "gaussian" else len(self.source(self.dataset).table) * self.layer_widths()[0]
        return (self.cost_per_trial() * self.trial_count + cells) / COST_PER_MILLISECOND

    def control_states(self) -> dict[str, ControlState]:
        return super().control_states() | (hide("scaler") if self.dataset == "gaussian" else {})

    def input_width(self) -> int | None:
        return None if self.dataset == "gaussian" else len(self.source(self.dataset).features)

    def link_to_training(self, init: str, weight_scale: float) -> Link:
        """The same layers on real data, cut down if a training run could not afford them."""
        kept = ("width", "shape", "widths", "activation", "bias_std", "scaler", "seed")
        settings = {name: value for name, value in self.settings().items() if name in kept}
        settings |= {"init": init, "weight_scale": weight_scale, "depth": self.depth}
        if self.dataset != "gaussian":
            settings["dataset"] = self.dataset
        label = _("Train this network")
        widths = self.layer_widths()
        weights = sum(map(math.prod, pairwise(widths)))
        if len(widths) - 1 > TRAINABLE_DEPTH or weights > TRAINABLE_WEIGHTS or sum(widths) > TRAINABLE_UNITS:
            settings.pop("widths", None)
            settings |= {
                "depth": min(len(widths) - 1, TRAINABLE_DEPTH),
                "width": min(max(widths), 64),
                "shape": "equal",
            }
            label = _("Train it at depth {depth} and width {width}").format(**settings)
        return Link(label=label, href=self.link("training", settings))

    def input_rows(self) -> tuple[Any, Array | None]:
        """A key for the input rows, and the rows."""
        if self.dataset == "gaussian":
            return None, None
        source = self.source(self.dataset)

        def scaled() -> Array:
            rows = source.complete_rows(source.features)
            rows = rows[:: math.ceil(rows.size / MOST_INPUT_CELLS)]  # batches are drawn from these
            return SCALERS[self.scaler].fit(rows).transform(rows)

        key = ("input", source.key, self.scaler)
        return key, COMPUTED.recall(key, scaled)

    def measure(self, network: Network, is_brief: bool) -> Measurement:
        input_key, rows = self.input_rows()
        # A scale-free network is measured once, at scale 1. Any other scale is an exact shift of that.
        base = replace(network, weight_scale=1) if network.is_scale_free else network
        measurement = COMPUTED.recall(
            ("stack", base, self.batch, self.trials, self.seed, input_key, is_brief),
            lambda: measure(base, self.batch, self.trial_count, self.seed, rows, cached_draw, checkpoint, is_brief),
        )
        return measurement.rescaled(network.weight_scale) if network.is_scale_free else measurement

    def theory(self, network: Network) -> Flow | None:
        return predict(network, self.batch, self.input_rows()[1])

    def curves(self, network: Network, measurement: Measurement, theory: Flow | None) -> Curves:
        forward, backward = trends(measurement)
        ahead = float_limits(percentile(measurement.activations, 0.5))
        back = float_limits(percentile(measurement.gradients, 0.5)[::-1])
        per_layer = logs(np.array([forward.log10_per_layer, backward.log10_per_layer]))
        return Curves(
            weight_scale=network.weight_scale,
            activation_log10_rms=band(measurement.activations, theory.activations if theory else None),
            gradient_log10_rms=band(measurement.gradients, theory.gradients if theory else None),
            verdict=Verdicts(forward=forward.verdict, backward=backward.verdict),
            log10_factor_per_layer=Factors(forward=per_layer[0], backward=per_layer[1]),
            float_limits=[
                *(FloatEvent(direction="forward", layer=limit.layers_passed, **vars(limit)) for limit in ahead),
                *(
                    FloatEvent(direction="backward", layer=network.depth - limit.layers_passed, **vars(limit))
                    for limit in back
                ),
            ],
        )
