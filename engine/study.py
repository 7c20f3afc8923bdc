"""One linear model on two columns of a table, seen with raw and with normalized inputs."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.datasets import Rows
from engine.landscape import Bowl, fit_model, make_bowl, with_ones
from engine.losses import Loss
from engine.scalers import SCALERS, Scaler, Scaling

# A loss with no closed form visits every row at every point of the surface, so it gets a sample.
MOST_SAMPLED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Side:
    scaling: Scaling
    bowl: Bowl

    def outputs(self, scaled_inputs: Array) -> Array:
        """z = w·x + b of the best model."""
        return np.asarray(with_ones(scaled_inputs) @ self.bowl.parameters)


@dataclass(frozen=True, eq=False)
class Study:
    raw: Side
    normalized: Side
    standardized: Side  # the yardstick for any other scaler


def study(train: Rows, loss: Loss, scaler: Scaler, plane: str, seed: int) -> Study:
    used = train if loss.is_quadratic else train.sample(MOST_SAMPLED_ROWS, seed)
    fit = fit_model(used.inputs, used.target, loss)
    wanted = (SCALERS["none"], scaler, SCALERS["standard"])
    scalings = {each: each.fit(train.inputs) for each in wanted}
    sides = {
        each: Side(scaling, make_bowl(used.inputs, used.target, loss, fit, scaling, plane))
        for each, scaling in scalings.items()
    }
    return Study(*(sides[each] for each in wanted))
