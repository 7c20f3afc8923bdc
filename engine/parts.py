"""The parts that a network is made of. Measuring, training and the theory all walk the same parts.

A part's `forward` returns its output beside the function that carries a gradient back through it. Its
`predict` does the same for the theory of infinitely wide layers, in which a whole signal is one number:
log10 of its mean square (Poole et al. 2016; Schoenholz et al. 2017).

Each row of a signal is one example, so the usual W·a is written a @ W. In training a signal is a plain
array. When a deep stack is measured it is a `Scaled` array, which cannot overflow.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from engine.activations import Activation
from engine.arrays import Array
from engine.moments import log10_sum, log_moments
from engine.scaled import Scaled

# What flows through a network, forward or backward.
Signal = TypeVar("Signal", Array, Scaled)
# log10 of the output's mean square, and the way back: a function that turns log10 of the gradient's mean square at
# the output into that at the input.
Prediction: TypeAlias = tuple[float, Callable[[float], float]]


class Observer(Generic[Signal]):
    """Is told what happens inside the parts. This one ignores it, and a subclass measures or trains."""

    def note_slope(self, part: "Activate", slope: Signal) -> None:
        """Called on the way forward, with g′(z)."""

    def note_gradient(self, part: "Dense", x: Signal, dy: Signal) -> None:
        """Called on the way back, with a part's input and the gradient at its output, which give ∂J/∂W."""


class Part(Protocol):
    """What every part of a network can do."""

    @property
    def parameters(self) -> list[Array]:
        """The arrays that training changes."""

    def forward(self, x: Signal, observer: Observer[Signal]) -> tuple[Signal, Callable[[Signal], Signal]]:
        """The output y, and the function that turns ∂J/∂y into ∂J/∂x."""

    def predict(self, log_square: float, weight_gradients: list[float]) -> Prediction:
        """Predicts what `forward` would give, from the input's mean square alone.

        On the way back, a part with weights also appends the size of their gradient to `weight_gradients`, as log10
        of the mean square of ∂J/∂W for one example.
        """


@dataclass(eq=False, slots=True)
class Dense:
    """y = x @ (gain · weights) + bias. With the gain kept apart, one random draw serves every weight scale."""

    weights: Array
    bias: Array | None = None
    gain: float = 1
    bias_std: float = 0  # The theory needs the spread that the bias was drawn with.

    @property
    def parameters(self) -> list[Array]:
        """The weights, and the bias if there is one."""
        return [self.weights] if self.bias is None else [self.weights, self.bias]

    def output(self, x: Signal) -> Signal:
        """y = x @ W + b."""
        y = x @ self.weights
        if self.gain != 1:
            y = y * self.gain
        return y if self.bias is None else y + self.bias

    def input_gradient(self, dy: Signal) -> Signal:
        """∂J/∂x = ∂J/∂y @ Wᵀ."""
        dx = dy @ self.weights.mT
        return dx if self.gain == 1 else dx * self.gain

    def write_gradients(self, x: Array, dy: Array, out: Sequence[Array]) -> None:
        """Fills in the parameters' gradients: gain · xᵀ @ dy, and for the bias dy summed over the examples."""
        np.matmul(x.T, dy if self.gain == 1 else self.gain * dy, out=out[0])
        if self.bias is not None:
            np.matmul(np.ones(len(dy), dy.dtype), dy, out=out[1])

    def forward(self, x: Signal, observer: Observer[Signal]) -> tuple[Signal, Callable[[Signal], Signal]]:
        """The output, and the way back."""

        def back(dy: Signal) -> Signal:
            observer.note_gradient(self, x, dy)
            return self.input_gradient(dy)

        return self.output(x), back

    def predict(self, log_square: float, weight_gradients: list[float]) -> Prediction:
        """E[y²] = n_in · Var(W) · E[x²] + Var(b), and E[dx²] = n_out · Var(W) · E[dy²].

        This assumes that the entries of `weights` are uncorrelated, with mean 0 and variance 1. The matrix that is
        applied is gain · weights, so Var(W) is the gain squared.
        """
        fan_in, fan_out = self.weights.shape[-2:]
        log_variance = 2 * math.log10(self.gain) if self.gain else -math.inf

        def back(log_gradient: float) -> float:
            weight_gradients.append(log_square + log_gradient)
            return math.log10(fan_out) + log_variance + log_gradient

        log_sum = math.log10(fan_in) + log_variance + log_square
        return float(log10_sum(log_sum, 2 * math.log10(self.bias_std))) if self.bias_std else log_sum, back


@dataclass(eq=False, slots=True)
class Activate:
    """y = g(x), unit by unit."""

    activation: Activation

    @property
    def parameters(self) -> list[Array]:
        """An activation has none."""
        return []

    def output_and_slope(self, x: Signal) -> tuple[Signal, Signal]:
        """g(x) and g′(x)."""
        return x.activate(self.activation) if isinstance(x, Scaled) else self.activation.evaluate(x)

    def forward(self, x: Signal, observer: Observer[Signal]) -> tuple[Signal, Callable[[Signal], Signal]]:
        """The output, and the way back: ∂J/∂x = ∂J/∂y · g′(x)."""
        y, slope = self.output_and_slope(x)
        observer.note_slope(self, slope)
        return y, lambda dy: dy * slope

    def predict(self, log_square: float, weight_gradients: list[float]) -> Prediction:
        """For a normal x with mean 0: E[y²] = E[g(x)²], and E[dx²] = E[g′(x)²] · E[dy²]."""
        log_value, log_slope = log_moments(self.activation, log_square)
        return log_value, lambda log_gradient: log_gradient + log_slope


@dataclass(eq=False, slots=True)
class Chain:
    """Parts one after another. The gradient passes through them in reverse, which is the chain rule."""

    parts: Sequence[Part]

    @property
    def parameters(self) -> list[Array]:
        """Those of all the parts, in order."""
        return [array for part in self.parts for array in part.parameters]

    def forward(self, x: Signal, observer: Observer[Signal]) -> tuple[Signal, Callable[[Signal], Signal]]:
        """The last part's output, and the way back through all of them."""
        ways_back = []
        for part in self.parts:
            x, back = part.forward(x, observer)
            ways_back.append(back)
        return x, _in_reverse(ways_back)

    def predict(self, log_square: float, weight_gradients: list[float]) -> Prediction:
        """The last part's prediction, and the way back through all of them."""
        ways_back = []
        for part in self.parts:
            log_square, back = part.predict(log_square, weight_gradients)
            ways_back.append(back)
        return log_square, _in_reverse(ways_back)


_Gradient = TypeVar("_Gradient")


def _in_reverse(ways_back: list[Callable[[_Gradient], _Gradient]]) -> Callable[[_Gradient], _Gradient]:
    def all_the_way_back(gradient: _Gradient) -> _Gradient:
        for back in reversed(ways_back):
            gradient = back(gradient)
        return gradient

    return all_the_way_back
