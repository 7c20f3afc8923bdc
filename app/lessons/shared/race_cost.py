"""Forecasts the time and the memory of training runs, so that a race that is too large is refused at once.

The constants were measured on one core of an AMD EPYC server. The worst races exceed the forecast by up
to a fifth in time and a fifteenth in memory, which makes about 40 s and 60 MB at the limits.
"""

import math

from app.lessons.shared.stack_cost import copies_held, effort, tally
from engine.classifier import ROWS_AT_ONCE
from engine.network import Network
from engine.training import MOST_JUDGED_ROWS, MOST_TRIAL_ROWS, REPORTS, TRIAL_RATES, Recipe, search_steps

MOST_SECONDS = 34
MOST_RACE_BYTES = 56_000_000
# The forecast assumes an output layer with this many units, which is the most that a race may have.
MOST_CLASSES = 20


def run_seconds(recipe: Recipe, rows: int, predicted_rows: float) -> float:
    """One run's processor time, if it trains on `rows` and predicts `predicted_rows` for every report."""
    layers, units, parameters = _size(recipe.hidden)
    work = (1 if recipe.hidden.activation.is_homogeneous else 3.3) + 2 * (effort(recipe.hidden.design) - 1)
    # These are in nanoseconds. A pass costs `visit` however few its rows are, and then `row` for each of them.
    visit, row = 12_000 * work * layers, 0.075 * parameters + 4 * work * units
    update = parameters * (2.5 + 1.5 * recipe.optimizer.state_arrays**2)
    step = visit + update + row * min(recipe.batch, rows)

    def prediction(count: float) -> float:
        return 0.6 * (visit * math.ceil(count / ROWS_AT_ONCE) + row * count)

    drawing = parameters * 125 * recipe.hidden.initializer.draw_cost + 100_000 * layers
    start_and_end = drawing + step + prediction(min(rows, MOST_JUDGED_ROWS))
    report = prediction(predicted_rows) + 5 * parameters + 20_000 * layers
    total = start_and_end + recipe.steps * step + (1 + min(recipe.steps, REPORTS)) * report
    if recipe.rate is None:
        total += search_steps(recipe.steps) * step + len(TRIAL_RATES) * (start_and_end + prediction(MOST_TRIAL_ROWS))
    return total / 1e9


def race_bytes(recipe: Recipe, rows: int, runs: int) -> int:
    """The peak memory of a whole race. Every run holds its model and its rows, but only one steps at a time."""
    (layers, units, parameters), features = _size(recipe.hidden), recipe.hidden.widths[0]
    states, widest = recipe.optimizer.state_arrays, max(tally(recipe.hidden.widths).widest, MOST_CLASSES)
    models = (runs + (recipe.rate is None)) * (2 + states) * parameters
    data = (2 + runs) * rows * features
    history = 500 * runs * layers
    # A step keeps every layer's activations and slopes, and the layer at work needs several arrays more.
    kept = round(2 * copies_held(recipe.hidden.design))
    passing = kept * recipe.batch * (features + units) + 10 * max(recipe.batch, ROWS_AT_ONCE) * widest
    return 4 * (models + data + history + max(passing, 2 * (1 + states) * parameters))


def _size(hidden: Network) -> tuple[int, int, int]:
    """The numbers of layers (with the input and the output), of units and of parameters."""
    weights, units, _widest = tally(hidden.widths)
    units += MOST_CLASSES
    return hidden.depth + 2, units, weights + hidden.widths[-1] * MOST_CLASSES + units
