"""A multilayer perceptron: a network's stack of layers, then a linear layer and a softmax."""

from dataclasses import replace

import numpy as np

from engine.activations import ACTIVATIONS
from engine.arrays import Array
from engine.network import Network, build_layers
from engine.stack import Layer, backward, forward

# Predictions are made this many rows at a time, which bounds their memory.
ROWS_AT_ONCE = 400


def cross_entropy(logits: Array, labels: Array) -> tuple[float, Array]:
    """The mean over the rows, and its gradient."""
    rows = np.arange(len(labels))
    shifted = logits - logits.max(axis=1, keepdims=True)
    # The floor keeps subnormal floats, which are slow, out of the backward pass.
    gradient = np.exp(np.maximum(shifted, -50))
    totals = gradient.sum(axis=1, keepdims=True)
    cost = float(np.mean(np.log(totals[:, 0]) - shifted[rows, labels]))
    gradient /= totals
    gradient[rows, labels] -= 1
    return cost, gradient / len(labels)


class Classifier:
    """Its layers are views of one flat array, so that an optimizer updates them all in one operation."""

    def __init__(self, hidden: Network, classes: int, seed: int, precision: type[np.floating] = np.float32) -> None:
        network = replace(hidden, widths=(*hidden.widths, classes))
        self._fans = network.fans
        self.parameters: Array = np.zeros(sum((fan_in + 1) * fan_out for fan_in, fan_out in self._fans), precision)
        self.gradient = np.zeros_like(self.parameters)
        self.layer_gradients = self._split(self.gradient)
        self.layers = []
        for (weights, bias), drawn in zip(
            self._split(self.parameters), build_layers(network, seed, range(1)), strict=True
        ):
            weights[:] = drawn.gain * drawn.weights[0]
            bias[:] = 0 if drawn.bias is None else drawn.bias[0]
            self.layers.append(Layer(weights, bias, network.activation))
        self.layers[-1] = replace(self.layers[-1], activation=ACTIVATIONS["linear"])

    def _split(self, flat: Array) -> list[tuple[Array, Array]]:
        """Each layer's weights and bias."""
        ends = np.cumsum([(fan_in + 1) * fan_out for fan_in, fan_out in self._fans])
        blocks = (
            block.reshape(-1, fan_out)
            for block, (_, fan_out) in zip(np.split(flat, ends[:-1]), self._fans, strict=True)
        )
        return [(block[:-1], block[-1]) for block in blocks]

    def logits(self, inputs: Array) -> Array:
        def outputs(a: Array) -> Array:
            for visit in forward(self.layers, a):
                a = visit.a
            return a

        starts = range(0, len(inputs), ROWS_AT_ONCE)
        return np.concatenate([outputs(inputs[start : start + ROWS_AT_ONCE]) for start in starts])

    def backpropagate(self, inputs: Array, labels: Array) -> float:
        """Returns the cost, and leaves its gradient in `gradient`."""
        visits = list(forward(self.layers, inputs))
        cost, da = cross_entropy(visits[-1].a, labels)
        ones = np.ones(len(inputs), inputs.dtype)
        for (visit, dz, _), (dw, db) in zip(backward(visits, da), reversed(self.layer_gradients), strict=True):
            np.matmul(visit.a_in.T, dz, out=dw)
            np.matmul(ones, dz, out=db)
        return cost

    def gradient_sizes(self) -> Array:
        """The RMS of ∂J/∂W in each layer."""
        return np.sqrt([np.square(dw, dtype=float).mean() for dw, _ in self.layer_gradients])

    def first_overflow(self, inputs: Array) -> int | None:
        """The first layer, counted from 1, whose activations are not finite."""
        visits = enumerate(forward(self.layers, inputs), start=1)
        return next((number for number, visit in visits if not np.isfinite(visit.a).all()), None)
