"""The Hessian AᵀA/m of a linear model, and what it means for gradient descent."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array

# Descent has converged when the gap to the optimum's cost is this share of what it was at the start.
TOLERANCE = 1e-6
# Columns of unit length that leave a singular value below this are dependent.
SINGULAR_BELOW = 1e-12


@dataclass(frozen=True, eq=False)
class Curvature:
    root: Array  # R, with RᵀR the Hessian
    largest: float  # λmax
    smallest: float  # λmin, or 0 if singular
    steepest: Array  # the eigenvector of λmax

    @classmethod
    def of(cls, columns: Array) -> "Curvature":
        """By QR, because forming AᵀA would square the rounding error."""
        root = np.asarray(np.linalg.qr(columns / math.sqrt(len(columns)), mode="r"))
        _, values, directions = np.linalg.svd(root)
        lengths = np.linalg.norm(root, axis=0)
        smallest = 0.0
        if len(root) == len(lengths) and lengths.all():
            unit = root / lengths
            if np.linalg.svd(unit, compute_uv=False)[-1] > SINGULAR_BELOW:
                # The largest singular value of R⁻¹ stays accurate however unequal the columns' scales.
                smallest = float(np.linalg.norm(np.linalg.inv(unit) / lengths[:, None], 2)) ** -2
        largest = float(values[0]) ** 2
        return cls(root, largest, min(smallest, largest), directions[0])

    @property
    def condition_number(self) -> float | None:
        return self.largest / self.smallest if self.smallest else None

    @property
    def max_stable_rate(self) -> float:
        """On a level plane no rate moves anything, so any number will do."""
        return 2 / (self.largest or 1)

    @property
    def best_rate(self) -> float:
        return 2 / (self.largest + self.smallest) if self.smallest else self.max_stable_rate / 2

    def log_contractions(self, rate: float) -> tuple[float, float]:
        """ln|1 − ηλ|, the change of the error in one step, along the steepest and the flattest axis."""
        flat = _log_contraction(rate * (self.smallest or self.largest))
        # The best rate makes the two equal, and 1 − ηλmax is then too near −1 to compute.
        return flat if rate == self.best_rate else _log_contraction(rate * self.largest), flat

    def steps_to_converge(self, rate: float, steep_share: float = 0, tolerance: float = TOLERANCE) -> int | None:
        """From the closed form. `steep_share` of the gap lies along the steepest axis, the rest flattest."""
        parts = zip((steep_share, 1 - steep_share), self.log_contractions(rate), strict=True)
        modes = [(share, log) for share, log in parts if share > 0]
        slowest = max(log for _, log in modes)
        if slowest >= 0:
            return None
        too_few, enough = 0, max(1, math.ceil(math.log(tolerance) / (2 * slowest)))
        while enough - too_few > max(1, enough >> 50):
            steps = (too_few + enough) // 2
            if sum(share * math.exp(2 * log * steps) for share, log in modes) <= tolerance:
                enough = steps
            else:
                too_few = steps
        return enough


def _log_contraction(product: float) -> float:
    if product == 1:
        return -math.inf
    return math.log1p(-product) if product < 1 else math.log(product - 1)
