"""One neuron: z = Σ wᵢxᵢ, for many independent draws of its weights and its input."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array

SAMPLES = 3000


@dataclass(frozen=True)
class NeuronSums:
    """With standard normal w and u. Any variance, mean and scale is a linear mix of these two."""

    weighted: Array  # Σ wᵢuᵢ
    weights: Array  # Σ wᵢ

    @classmethod
    def draw(cls, fan_in: int, seed: int) -> "NeuronSums":
        # Input by input, so that a larger neuron extends a smaller one.
        w, u = np.random.default_rng(seed).standard_normal((fan_in, 2, SAMPLES), dtype=np.float32).swapaxes(0, 1)
        return cls((w * u).sum(axis=0, dtype=float), w.sum(axis=0, dtype=float))

    def z(self, weight_variance: float, input_mean: float, input_std: float) -> Array:
        """For x = input_mean + input_std·u."""
        return math.sqrt(weight_variance) * (input_mean * self.weights + input_std * self.weighted)


def predicted_std(fan_in: int, weight_variance: float, input_mean: float, input_std: float) -> float:
    return math.sqrt(fan_in * weight_variance * (input_mean**2 + input_std**2))
