"""Send a batch through many independent networks, and measure each layer."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from engine.activations import Activation
from engine.arrays import Array
from engine.diagonal import pass_unit_by_unit, rows_hold_every_unit
from engine.initializers import normal
from engine.network import Draw, Network, Role, build_layers, draw
from engine.scaled import Scaled, largest, log10
from engine.stack import Visit, backward, forward

HISTOGRAM_LAYERS = 6
HISTOGRAM_BINS = 41
# Trials run together, for speed, in groups that hold about this many numbers.
GROUP_SIZE = 4_000_000
# A shortcut that subtracts is trusted while this share of its terms is left.
LEAST_REMAINDER = 0.1

# Mean squares of shape (trials, rows, 1), whose mean is wanted, and the power of ten that each root is scaled by.
Squares: TypeAlias = tuple[Array, Array | float]


@dataclass(frozen=True)
class Flow:
    """log10 of the RMS by layer, along the last axis. −inf is exactly zero."""

    activations: Array  # a[0] to a[L]
    gradients: Array  # ∂J/∂a[0] to ∂J/∂a[L]
    weight_gradients: Array  # ∂J/∂W[1] to ∂J/∂W[L]


@dataclass(frozen=True)
class Histogram:
    layer: int
    log10_unit: float  # the centres are in units of 10^this
    centres: Array
    shares: Array


@dataclass(frozen=True)
class Measurement(Flow):
    """Every array has one row for each trial.

    A brief measurement has `activations`, `gradients`, `distinct_units`, `variety` and the last layer of `saturated`.
    Its other parts are empty.
    """

    activation_std: Array  # log10, a[0] to a[L]
    dead: Array  # the share of units with no slope for any example, layers 1 to L
    saturated: Array  # the share of activations on a flat end, layers 1 to L
    distinct_units: int  # at the last layer of the first network
    histograms: tuple[Histogram, ...]  # of the first network
    # The share of the RMS that differs between the examples, in a[0] and in a[L].
    variety: Array = field(default_factory=lambda: np.ones((1, 2)))

    def rescaled(self, factor: float) -> "Measurement":
        """The measurement of a scale-free network after its weights are multiplied by `factor`."""
        step = math.log10(factor)
        rise = step * np.arange(self.activations.shape[-1])
        return replace(
            self,
            activations=self.activations + rise,
            activation_std=self.activation_std + rise[: self.activation_std.shape[-1]],
            gradients=self.gradients + rise[::-1],
            weight_gradients=self.weight_gradients + rise[-2],
            histograms=tuple(replace(h, log10_unit=h.log10_unit + step * h.layer) for h in self.histograms),
        )


def measure(
    network: Network,
    batch: int,
    trials: int,
    seed: int,
    rows: Array | None = None,
    source: Draw = draw,
    pause: Callable[[], None] = lambda: None,
    is_brief: bool = False,
) -> Measurement:
    """Inputs are standard normal, or drawn from `rows`. A standard normal gradient enters at a[L].

    `pause` is called at every layer of both passes, and may raise to end the measurement.
    """
    held = sum(fan_out * (2 * batch + fan_in) for fan_in, fan_out in network.fans)
    group = max(1, GROUP_SIZE // held)
    parts = [
        _measure_group(network, batch, range(first, min(first + group, trials)), seed, rows, source, pause, is_brief)
        for first in range(0, trials, group)
    ]
    by_trial = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name, value in vars(parts[0]).items()
        if isinstance(value, np.ndarray)
    }
    return Measurement(**{**vars(parts[0]), **by_trial})


def _measure_group(
    network: Network,
    batch: int,
    trials: range,
    seed: int,
    rows: Array | None,
    source: Draw,
    pause: Callable[[], None],
    is_brief: bool,
) -> Measurement:
    if rows is None:
        inputs = source(normal, (batch, network.widths[0]), seed, trials, 0, Role.INPUT)
    else:
        picks = draw(lambda rng, shape: rng.integers(len(rows), size=shape), (batch,), seed, trials, 0, Role.INPUT)
        inputs = rows[picks]
    entering = source(normal, (batch, network.widths[-1]), seed, trials, 0, Role.GRADIENT)
    layers = build_layers(network, seed, trials, source)
    # A diagonal matrix never mixes units, so they drift further apart than float32 can span.
    precision = np.float64 if network.initializer.is_diagonal else np.float32
    x, da = _scaled(inputs, precision), _scaled(entering, precision)
    passing = forward(layers, x)
    if network.initializer.is_diagonal and not network.is_scale_free:
        passing = takewhile(rows_hold_every_unit, passing)
    # A layer is measured as it is passed, while its numbers are still in the processor's cache.
    visits, centred, dead, saturated = [], [_centred_squares(x)], [], []

    def record(passed: Iterable[Visit[Scaled]]) -> None:
        for visit in passed:
            pause()
            visits.append(visit)
            if not is_brief:
                centred.append(_centred_squares(visit.a))
                dead.append(_dead_share(visit))
                saturated.append(_saturated_share(visit))

    record(passing)
    steps = backward(visits, da)
    if len(visits) < network.depth:
        del visits[:], centred[1:], dead[:], saturated[:]
        unit_visits, steps = pass_unit_by_unit(build_layers(network, seed, trials, source), inputs, entering, pause)
        record(unit_visits)

    gradients, weight_gradients = [_row_squares(da)], []
    for visit, dz, da_in in steps:
        pause()
        gradients.append(_row_squares(da_in))
        if not is_brief:
            weight_gradients.append(_weight_gradient_squares(visit.a_in, dz))

    signals = [x, *(visit.a for visit in visits)]
    nothing = np.empty((len(trials), 0))
    brief = Measurement(
        activations=_rms([_row_squares(a) for a in signals]),
        gradients=_rms(gradients[::-1]),
        weight_gradients=nothing,
        activation_std=nothing,
        dead=nothing,
        saturated=_saturated_share(visits[-1])[:, None],
        distinct_units=_distinct_units(visits[-1]),
        histograms=(),
        variety=np.stack([_variety(x), _variety(signals[-1])], axis=-1),
    )
    if is_brief:
        return brief
    shown = np.unique(np.linspace(1, network.depth, HISTOGRAM_LAYERS).round().astype(int))
    return replace(
        brief,
        weight_gradients=_rms(weight_gradients[::-1]),
        activation_std=_rms(centred),
        dead=np.array(dead).T,
        saturated=np.array(saturated).T,
        histograms=tuple(_histogram(int(layer), signals[layer], network.activation) for layer in shown),
    )


def _scaled(values: Array, precision: type[np.floating]) -> Scaled:
    balanced = Scaled(values.astype(np.float64)).balanced()
    return Scaled(balanced.values.astype(precision), balanced.power)


def _row_squares(signal: Scaled) -> Squares:
    return signal.squares / signal.values.shape[-1], signal.power


def _rms(layers: list[Squares]) -> Array:
    """log10, of shape (trials, layers)."""
    squares = np.array([each for each, _ in layers])
    exponents = np.empty(squares.shape)
    for layer, (_, power) in enumerate(layers):
        exponents[layer] = power
    logs = (log10(squares) + 2 * exponents)[..., 0]
    top = largest(logs, axis=-1)
    return np.asarray((top[..., 0] + log10(np.mean(np.exp(math.log(10) * (logs - top)), axis=-1))).T / 2)


def _weight_gradient_squares(a_in: Scaled, dz: Scaled) -> Squares:
    weighted = Scaled(dz.values, dz.power + a_in.power).levelled()
    a, d = a_in.values, weighted.values
    (trials, batch, fan_in), fan_out = a.shape, d.shape[-1]
    if batch * (fan_in + fan_out) <= fan_in * fan_out and fan_in * fan_out > 64**2:
        # ‖aᵀd‖² is the sum of (aaᵀ)∘(ddᵀ), and for a small batch those matrices are the cheaper.
        left, right = a @ a.mT, d @ d.mT
        total = np.vecdot(left.reshape(trials, 1, -1), right.reshape(trials, 1, -1))
        uncancelled = np.vecdot(left.diagonal(0, 1, 2), right.diagonal(0, 1, 2))
        if (total[:, 0] >= LEAST_REMAINDER * uncancelled).all():
            return total[..., None] / (fan_in * fan_out), weighted.power
    return _row_squares(Scaled((a.mT @ d).reshape(trials, 1, -1), weighted.power))


def _centred_squares(a: Scaled) -> Squares:
    level = a.levelled()
    values = level.values.reshape(len(a.values), 1, -1)
    mean = np.einsum("tri->tr", values)[..., None] / values.shape[-1]
    square = Scaled(values).squares / values.shape[-1]
    variance = square - mean * mean
    if (variance >= LEAST_REMAINDER * square).all():
        return variance, level.power
    return _row_squares(Scaled(values - values.sum(axis=-1, keepdims=True) / values.shape[-1], level.power))


def _variety(a: Scaled) -> Array:
    values = a.levelled().values
    # Differences from the first example are exactly zero where examples agree, which their mean would not be.
    differing, whole = (np.einsum("tru,tru->t", part, part) for part in (values - values[:, :1], values))
    return np.asarray(np.sqrt(differing / np.where(whole > 0, whole, 1)))


def _dead_share(visit: Visit[Scaled]) -> Array:
    if not visit.layer.activation.is_homogeneous:  # a curved activation's slope is small, never zero
        return np.zeros(len(visit.a.values))
    slopes = visit.slope.values  # never negative, so a zero sum is all zeros
    return np.asarray((np.ones(slopes.shape[1], slopes.dtype) @ slopes == 0).sum(axis=-1) / slopes.shape[-1])


def _saturated_share(visit: Visit[Scaled]) -> Array:
    activation = visit.layer.activation
    if activation.flat_beyond is None:
        return np.zeros(len(visit.a.values))
    is_flat = visit.slope.in_units(0) < _flat_slope(activation)
    return np.array([np.count_nonzero(trial) / trial.size for trial in is_flat])


@cache
def _flat_slope(activation: Activation) -> float:
    return float(activation.evaluate(np.array([activation.flat_beyond]))[1][0])


def _distinct_units(visit: Visit[Scaled]) -> int:
    """Units whose outputs differ by more than rounding."""
    weights, values = visit.layer.weights[0], visit.a.values[0]
    if visit.layer.bias is None and (weights == weights[:, :1]).all():
        return 1  # even where a sum cancels, so that the order of its terms shows in the outputs
    # Sorting by any mix of the rows brings equal units side by side.
    units = values[:, np.argsort(np.cos(np.arange(len(values))) @ values)]
    rounding = 100 * np.finfo(values.dtype).eps * np.abs(values).max(axis=1, keepdims=True)
    return 1 + int((np.abs(np.diff(units)) > rounding).any(axis=0).sum())


def _histogram(layer: int, a: Scaled, activation: Activation) -> Histogram:
    first = Scaled(a.values[0], a.exponent[0])
    unit = 0.0 if activation.bounds else float(largest(first.exponent, axis=0)[0, 0])
    values = first.in_units(unit).ravel()
    reach = 3.5 * math.sqrt(values @ values / values.size) or 1.0
    low, high = activation.bounds or (-reach, reach)
    width = (high - low) / HISTOGRAM_BINS
    bins = ((values - low) / width).clip(0, HISTOGRAM_BINS - 1).astype(np.intp)
    centres = low + width * (np.arange(HISTOGRAM_BINS) + 0.5)
    return Histogram(layer, unit, centres, np.bincount(bins, minlength=HISTOGRAM_BINS) / values.size)
