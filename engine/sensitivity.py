"""What the scale of the weights does to a network: to its signal, to its gradient, and to a step of descent."""

import math
from collections.abc import Callable
from typing import NamedTuple

from engine import sizes
from engine.arrays import Array
from engine.gauge import Gauge
from engine.measurement import Flow, measure_group
from engine.network import Draw, Network, draw
from engine.parts import Dense
from engine.scaled import Scaled


class Ends(NamedTuple):
    """Three sizes of one network, each as log10 of an RMS."""

    signal: float  # a[L]
    gradient: float  # ∂J/∂a[0]
    # ∂J/∂W of the middle layer over the weight scale. One step of descent changes the weights by a share that is in
    # proportion to this, so it acts like a factor on the learning rate.
    step: float


class _MiddleGauge(Gauge):
    """Reads ∂J/∂W in one layer only."""

    def __init__(self, pause: Callable[[], None], layers_after: int) -> None:
        super().__init__(pause)
        self._layers_after = layers_after

    def note_gradient(self, part: Dense, x: Scaled, dy: Scaled) -> None:
        if len(self.gradients) == self._layers_after + 1:
            self.size = float(sizes.log10_rms([sizes.weight_gradient_squares(x, dy)])[0, 0])


def measure_ends(
    network: Network,
    batch: int,
    seed: int,
    rows: Array | None = None,
    source: Draw = draw,
    pause: Callable[[], None] = lambda: None,
) -> Ends:
    """Those of the first network that `measure` would draw."""
    gauge = _MiddleGauge(pause, network.depth - 1 - network.depth // 2)
    found = measure_group(network, batch, range(1), seed, rows, source, gauge)
    return Ends(found.activations[0, -1], found.gradients[0, 0], gauge.size - math.log10(network.weight_scale))


def predicted_ends(network: Network, theory: Flow) -> Ends:
    """The same three from the theory's curves."""
    step = theory.weight_gradients[network.depth // 2] - math.log10(network.weight_scale)
    return Ends(theory.activations[-1], theory.gradients[0], step)
