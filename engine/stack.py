"""Forward and backward through a stack of layers. Start reading here.

Each row of a signal is one example, so the course's W·a is written a @ W. A signal is a plain
array in training, and a `Scaled` array, which cannot overflow, when a deep stack is measured.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.activations import Activation
from engine.arrays import Array
from engine.scaled import Scaled

Signal = TypeVar("Signal", Array, Scaled)


@dataclass(frozen=True)
class Layer:
    """a = g(a_in @ (gain · weights) + bias). With the gain apart, one draw serves every weight scale."""

    weights: Array
    bias: Array | None
    activation: Activation
    gain: float = 1


@dataclass(frozen=True)
class Visit(Generic[Signal]):
    """What the forward pass leaves at a layer for the backward pass."""

    layer: Layer
    a_in: Signal
    slope: Signal  # g'(z)
    a: Signal


def forward(layers: Iterable[Layer], inputs: Signal) -> Iterator[Visit[Signal]]:
    a_in = inputs
    for layer in layers:
        z = a_in @ layer.weights
        if layer.gain != 1:
            z = z * layer.gain
        if layer.bias is not None:
            z = z + layer.bias
        if isinstance(z, Scaled):
            a, slope = z.activate(layer.activation)
        else:
            a, slope = layer.activation.evaluate(z)
        yield Visit(layer, a_in, slope, a)
        a_in = a


def backward(visits: Sequence[Visit[Signal]], da: Signal) -> Iterator[tuple[Visit[Signal], Signal, Signal]]:
    """From ∂J/∂a at the last layer, yield each visit with ∂J/∂z and ∂J/∂a_in, last layer first.

    The gradients of the parameters follow: ∂J/∂W = a_inᵀ @ dz, and ∂J/∂b is dz summed over the batch.
    """
    for visit in reversed(visits):
        dz = da * visit.slope
        da = dz @ visit.layer.weights.mT
        if visit.layer.gain != 1:
            da = da * visit.layer.gain
        yield visit, dz, da
