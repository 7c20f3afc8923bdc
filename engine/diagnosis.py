"""What a measurement means: its typical curve, a verdict, and where a float format would give out."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from engine.arrays import Array
from engine.measurement import Measurement

Verdict: TypeAlias = Literal["stable", "vanishing", "exploding", "saturated", "dead"]

# A signal is stable if it ends within this factor of where it began.
STABLE_FACTOR = 30
SATURATED_SHARE = 0.5

# The largest number of each format, and half its smallest, which is where rounding gives zero.
FLOAT_RANGES = {
    "float16": (2.0**-25, 65504.0),
    "bfloat16": (2.0**-134, (2 - 2.0**-7) * 2.0**127),
    "float32": (2.0**-150, (2 - 2.0**-23) * 2.0**127),
}


@dataclass(frozen=True)
class Trend:
    verdict: Verdict
    log10_total: float  # from where the signal enters to where it leaves; −inf if it dies
    log10_per_layer: float


@dataclass(frozen=True)
class FloatLimit:
    format: str
    event: Literal["overflow", "underflow"]
    layers_passed: int
    log10_limit: float


def percentile(log10_sizes: Array, share: float) -> Array:
    """Over the trials, interpolating between neighbours. Next to a dead network, the nearer one counts."""
    ordered = np.sort(log10_sizes, axis=0)
    position = share * (len(ordered) - 1)
    below, above, weight = ordered[math.floor(position)], ordered[math.ceil(position)], position % 1
    if not weight:
        return np.asarray(below)
    with np.errstate(invalid="ignore"):
        between = below + weight * (above - below)
    return np.asarray(np.where(np.isfinite(below), between, above if weight >= 0.5 else below))


def trends(measurement: Measurement) -> tuple[Trend, Trend]:
    """Of the median network: forward, then backward."""
    forward = trend(percentile(measurement.activations, 0.5))
    backward = trend(percentile(measurement.gradients, 0.5)[::-1])
    if np.median(measurement.saturated[:, -1]) > SATURATED_SHARE:
        forward = Trend("saturated", forward.log10_total, forward.log10_per_layer)
    return forward, backward


def trend(curve: Array) -> Trend:
    """`curve` holds log10 sizes in the order that the signal travels."""
    if curve[-1] == -np.inf:
        return Trend("dead", -math.inf, -math.inf)
    # With nothing coming in, what the biases add is measured against 1.
    total = float(curve[-1] - (curve[0] if np.isfinite(curve[0]) else 0))
    verdict: Verdict = "stable"
    if abs(total) > math.log10(STABLE_FACTOR):
        verdict = "exploding" if total > 0 else "vanishing"
    return Trend(verdict, total, total / (len(curve) - 1))


def float_limits(curve: Array) -> list[FloatLimit]:
    """The first point of `curve`, in the order of travel, that each format could not hold."""
    limits = []
    for name, (smallest, biggest) in FLOAT_RANGES.items():
        low, high = math.log10(smallest), math.log10(biggest)
        outside = np.flatnonzero(np.isfinite(curve) & ((curve <= low + 1e-9) | (curve > high)))
        if outside.size:
            first = int(outside[0])
            if curve[first] > high:
                limits.append(FloatLimit(name, "overflow", first, high))
            else:
                limits.append(FloatLimit(name, "underflow", first, low))
    return limits
