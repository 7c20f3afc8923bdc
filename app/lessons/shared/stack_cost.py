"""Estimates the work and memory of measuring a stack. The limits keep one request under about a second."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from engine.blocks import Design
from engine.diagonal import may_drift_apart
from engine.network import Network

# In one trial, a layer costs n_out·n_in + 2·batch·(n_out + ROW_COST) + LAYER_COST.
ROW_COST = 4  # Every row carries its own power of ten, however narrow the layer is.
LAYER_COST = 2_500
COST_LIMIT = 55_000_000
COST_PER_MILLISECOND = 100_000
# One network's activations and weights stay in memory for the backward pass.
MOST_ACTIVATIONS = 8_800_000
MOST_WEIGHTS = 32_000_000
WORKING_LAYERS = 6  # While a layer is being computed, it needs this many more copies of its activations.


class Tally(NamedTuple):
    """The sums over a stack's layers that its cost depends on."""

    weights: int
    units: int  # The input's units are not counted.
    widest: int


@lru_cache(maxsize=256)
def tally(widths: tuple[int, ...]) -> Tally:
    """Results are cached, because every answer prices the same deep stacks again to find where its sliders end."""
    return Tally(sum(map(math.prod, pairwise(widths))), sum(widths[1:]), max(widths))


def effort(design: Design) -> float:
    """How many times as long a signal takes to pass a block as to pass a plain layer."""
    return 1 + 1.2 * bool(design.norm) + 0.3 * design.has_skip


def copies_held(design: Design) -> float:
    """A plain layer keeps two arrays for the backward pass. A norm and a skip each keep one more."""
    return 1 + (bool(design.norm) + design.has_skip) / 2


def cost_of_trial(network: Network, batch: int) -> float:
    weights, units, _widest = tally(network.widths)
    passing = 2 * _rows(network, batch) * (units + ROW_COST * network.depth)
    return network.initializer.draw_cost * weights + effort(network.design) * (passing + LAYER_COST * network.depth)


def memory_excess(network: Network, batch: int) -> float:
    """The memory that one network needs, as a multiple of the limit."""
    weights, units, widest = tally(network.widths)
    per_row = network.widths[0] + units + WORKING_LAYERS * widest + ROW_COST * (len(network.widths) + WORKING_LAYERS)
    return max(copies_held(network.design) * per_row * _rows(network, batch) / MOST_ACTIVATIONS, weights / MOST_WEIGHTS)


def _rows(network: Network, batch: int) -> int:
    """The batch counts double where the engine may need its slow path for identity weights (see engine/diagonal.py)."""
    return 2 * batch if may_drift_apart(network) else batch
