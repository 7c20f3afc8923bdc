"""Prepares the rows that a race trains on and is tested on."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.language import _
from app.core.notation import number
from app.core.refusal import Refusal
from app.lessons.shared.race_cost import MOST_CLASSES
from app.lessons.training.query import MOST_TEST_ROWS, PLANE_POINTS, TEST_FRACTION, TrainingQuery
from app.lessons.training.result import Plane
from engine.arrays import Array
from engine.datasets import Rows, Table, split, two_classes
from engine.scalers import SCALERS
from engine.training import Task

# A value that only one row has cannot be both learnt and tested. If more than this share of the rows have such a
# value, the numbers are measurements and not classes.
MOST_LONE_ROWS = 0.25


@dataclass(frozen=True)
class Data:
    train: Rows
    test: Rows
    classes: list[str]
    dropped: int
    plane: Plane | None


def race_data(query: TrainingQuery) -> Data:
    source, target = query.data(), str(query.target)
    table, dropped = _sample(query, [*query.features(), target])
    values, labels, counts = np.unique(table[:, -1], return_inverse=True, return_counts=True)
    if len(values) < 2:
        raise Refusal("target", _("The target “{name}” is constant, so there is nothing to learn.").format(name=target))
    if target in source.table.words:
        classes = [source.table.words[target][int(value)] for value in values]
    elif len(values) <= MOST_CLASSES and (counts == 1).sum() <= MOST_LONE_ROWS * len(table):
        classes = [f"{value:g}" for value in values]
    else:
        halves, threshold = two_classes(table[:, -1], are_words=False)
        labels, classes = halves.astype(int), [f"≤ {number(threshold)}", f"> {number(threshold)}"]
    rows = Rows(table[:, :-1], labels)
    train, test = (rows.pick(indices) for indices in split(len(rows), TEST_FRACTION, query.seed))
    test = test.sample(MOST_TEST_ROWS, query.seed)
    plane = _plane(rows.inputs, test) if len(query.features()) == 2 else None
    return Data(train, test, classes, dropped, plane)


def _sample(query: TrainingQuery, names: list[str]) -> tuple[Array, int]:
    """Returns as many complete rows as fit a race, and the count of incomplete ones. It copies only the sample."""
    source = query.data()
    is_complete = np.ones(len(source.table), bool)
    for name in names:
        is_complete &= ~np.isnan(source.table.columns[name])
    kept = np.flatnonzero(is_complete)
    if len(kept) > query.most_rows():
        kept = np.sort(np.random.default_rng([query.seed, 2]).choice(kept, query.most_rows(), replace=False))
    sample = Table({name: source.table.columns[name][kept] for name in names})
    return replace(source, table=sample).complete_rows(names), int((~is_complete).sum())


def _plane(inputs: Array, test: Rows) -> Plane:
    margin = 0.08 * np.where(np.ptp(inputs, axis=0) > 0, np.ptp(inputs, axis=0), 1)
    x, y = np.linspace(inputs.min(axis=0) - margin, inputs.max(axis=0) + margin, PLANE_POINTS).T.tolist()
    drawn = test.sample(200, 0)
    test_x, test_y = drawn.inputs.T.tolist()
    return Plane(x=x, y=y, test_x=test_x, test_y=test_y, test_class=drawn.target.tolist())


def scaled_task(data: Data, scaler: str) -> tuple[Task, Array | None]:
    """The rows as a network gets them, and the points of the decision plane, scaled in the same way."""
    scaling = SCALERS[scaler].fit(data.train.inputs)

    def scaled(inputs: Array) -> Array:
        with np.errstate(over="ignore"):  # The run then reports an overflow in its first layer.
            return scaling.transform(inputs).astype(np.float32)

    training_rows, test_rows = (Rows(scaled(rows.inputs), rows.target) for rows in (data.train, data.test))
    grid = scaled(np.stack(np.meshgrid(data.plane.x, data.plane.y), axis=-1).reshape(-1, 2)) if data.plane else None
    return Task(training_rows, test_rows, len(data.classes)), grid
