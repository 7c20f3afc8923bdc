"""A multilayer perceptron: a network's stack of layers, then a linear layer and a softmax."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.activations import ACTIVATIONS
from engine.arrays import Array
from engine.network import Network, build_layers
from engine.parts import Chain, Dense, Observer
from engine.stack import Layer

# Predictions are made this many rows at a time, which bounds their memory.
ROWS_AT_ONCE = 400


def cross_entropy(logits: Array, labels: Array) -> tuple[float, Array]:
    """The cost J, which is the mean of −ln softmax(logits)[label] over the m rows, and its gradient.

    The gradient is ∂J/∂logits = (softmax(logits) − y)/m, where y is 1 at the row's label and 0 elsewhere.
    """
    rows = np.arange(len(labels))
    shifted = logits - logits.max(axis=1, keepdims=True)
    # Without the floor of −50, the backward pass would meet subnormal floats, on which many processors are slow.
    gradient = np.exp(np.maximum(shifted, -50))
    totals = gradient.sum(axis=1, keepdims=True)
    cost = float(np.mean(np.log(totals[:, 0]) - shifted[rows, labels]))
    gradient /= totals
    gradient[rows, labels] -= 1
    return cost, gradient / len(labels)


def _weight_rms(layers: list[tuple[Array, Array]]) -> Array:
    """The squares are summed in float64, since those of a faint or an exploding gradient do not fit in float32."""
    entries = (weights.astype(float).ravel() for weights, _bias in layers)
    return np.sqrt([each @ each / each.size for each in entries])


class _GradientWriter(Observer[Array]):
    """Writes each part's gradients into their place as the backward pass goes by."""

    def __init__(self, places: dict[int, tuple[Array, Array]]) -> None:
        self._places = places  # The key is the id of the part's weights.

    def note_gradient(self, part: Dense, x: Array, dy: Array) -> None:
        part.write_gradients(x, dy, self._places[id(part.weights)])


class Classifier:
    """The `hidden` network with one more layer, which has an output for each class.

    All the weights and biases are views of the flat array `parameters`, so that an optimizer updates them in one
    operation. `gradient` is laid out in the same way.
    """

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
        self._chain = Chain([layer.chain() for layer in self.layers])
        self._writer = _GradientWriter(
            {id(layer.weights): place for layer, place in zip(self.layers, self.layer_gradients, strict=True)}
        )

    def _split(self, flat: Array) -> list[tuple[Array, Array]]:
        """Cuts a flat array into views of each layer's weights and bias."""
        ends = np.cumsum([(fan_in + 1) * fan_out for fan_in, fan_out in self._fans])
        blocks = (
            block.reshape(-1, fan_out)
            for block, (_, fan_out) in zip(np.split(flat, ends[:-1]), self._fans, strict=True)
        )
        return [(block[:-1], block[-1]) for block in blocks]

    def logits(self, inputs: Array) -> Array:
        """The output layer's values before the softmax, one row for each input."""
        blocks = (inputs[start : start + ROWS_AT_ONCE] for start in range(0, len(inputs), ROWS_AT_ONCE))
        return np.concatenate([deque(self._activations(block), maxlen=1)[0] for block in blocks])

    def backpropagate(self, inputs: Array, labels: Array) -> float:
        """Returns the cost, and leaves its gradient in `gradient`."""
        logits, back = self._chain.forward(inputs, self._writer)
        cost, gradient = cross_entropy(logits, labels)
        back(gradient)
        return cost

    def gradient_sizes(self) -> Array:
        """The root mean square (RMS) of ∂J/∂W in each layer, from the latest `backpropagate`."""
        return _weight_rms(self.layer_gradients)

    def relative_sizes(self, change: Array) -> Array:
        """In each layer, the RMS of a change to the weights over their own RMS. `change` is flat, like `parameters`."""
        changes, weights = (_weight_rms(self._split(flat)) for flat in (change, self.parameters))
        return np.asarray(changes / np.where(weights > 0, weights, np.inf))

    def first_overflow(self, inputs: Array) -> int | None:
        """The first layer, counted from 1, whose activations are not finite."""
        activations = enumerate(self._activations(inputs), start=1)
        return next((number for number, a in activations if not np.isfinite(a).all()), None)

    def _activations(self, a: Array) -> Iterator[Array]:
        """Each layer's output. Nothing is kept for a backward pass, so only one layer is in memory at a time."""
        for layer in self._chain.parts:
            a = layer.forward(a, self._writer)[0]
            yield a
