"""What the formulas predict for a whole stack of infinitely wide layers. Each part knows its own step."""

import math

import numpy as np

from engine.arrays import Array
from engine.diagonal import predict_diagonal
from engine.measurement import Flow
from engine.moments import gaussian_moments, log10_sum
from engine.network import Network, outline
from engine.scaled import log10

__all__ = ["gaussian_moments", "log10_sum", "predict"]


def predict(network: Network, batch: int, rows: Array | None = None) -> Flow | None:
    """The sizes that `measure` should find with these arguments, or None where no formula applies."""
    if network.initializer.has_theory:
        return _walk(network, batch, 1.0 if rows is None else float(np.mean(rows**2)))
    is_square = len(set(network.widths)) == 1
    if network.initializer.is_diagonal and network.is_scale_free and is_square and rows is None:
        return Flow(*predict_diagonal(network, batch))
    return None


def _walk(network: Network, batch: int, input_square: float) -> Flow:
    """Passes the prediction through the layers and back.

    Every number here is log10 of a mean square, so half of it is log10 of the RMS.
    """
    activations, ways_back = [float(log10(input_square))], []
    of_one_example: list[float] = []
    for layer in outline(network):
        log_square, back = layer.predict(activations[-1], of_one_example)
        activations.append(log_square)
        ways_back.append(back)

    gradients = [0.0]
    for back in reversed(ways_back):
        gradients.append(back(gradients[-1]))

    weight_gradients = math.log10(batch) + np.array(of_one_example[::-1])
    return Flow(np.array(activations) / 2, np.array(gradients[::-1]) / 2, weight_gradients / 2)
