"""Tables of data: synthetic generators, and the bundled files credited in data/CREDITS.md."""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files

import numpy as np

from engine.arrays import Array
from engine.initializers import uniform


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with NaN for a missing cell. A column of words holds their indices."""

    columns: Mapping[str, Array]
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.columns if name not in self.words]

    def complete_rows(self, names: Sequence[str]) -> Array:
        """The named columns side by side, without the rows that lack one of them."""
        rows = np.stack([self.columns[name] for name in names], axis=1)
        return np.asarray(rows[~np.isnan(rows).any(axis=1)])


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: Array  # one row for each example
    target: Array

    def __len__(self) -> int:
        return len(self.target)

    def pick(self, indices: Array) -> "Rows":
        return Rows(self.inputs[indices], self.target[indices])

    def sample(self, most: int, seed: int) -> "Rows":
        if len(self) <= most:
            return self
        return self.pick(np.sort(np.random.default_rng([seed, 2]).choice(len(self), most, replace=False)))


@dataclass(frozen=True)
class Bundled:
    """A file, with the columns that suit the lessons."""

    name: str
    x1: str
    x2: str
    target: str
    label: str  # the column of classes
    ignored: tuple[str, ...] = ()  # numeric columns that are no features

    @cached_property
    def table(self) -> Table:
        text = files("engine").joinpath(f"data/{self.name}.csv").read_text(encoding="utf-8")
        header, *rows = csv.reader(text.splitlines())
        columns, words = {}, {}
        for name, cells in zip(header, zip(*rows, strict=True), strict=True):
            present = sorted(set(cells) - {"NA"})
            if name == self.label or present[0].isalpha():
                words[name] = present
            numbers = {cell: index if name in words else float(cell) for index, cell in enumerate(present)}
            columns[name] = np.array([numbers.get(cell, math.nan) for cell in cells], dtype=float)
        return Table(columns, words)

    @property
    def features(self) -> list[str]:
        return [name for name in self.table.numeric if name not in self.ignored]


BUNDLED = {
    bundled.name: bundled
    for bundled in (
        Bundled("penguins", "bill_depth_mm", "body_mass_g", "flipper_length_mm", "species", ("year",)),
        Bundled("wine", "alcohol", "proline", "color_intensity", "class"),
        Bundled("digits", "pixel_3_2", "pixel_4_4", "pixel_5_3", "digit"),
    )
}


def synthetic(m: int, ratio: float, offset: float, correlation: float, noise: float, seed: int) -> Table:
    """x2 spreads `ratio` times as far as x1, and both means lie `offset` standard deviations from zero."""
    u1, other, error = np.random.default_rng(seed).standard_normal((m, 3)).T
    u2 = correlation * u1 + math.sqrt(1 - correlation**2) * other
    y = 1 + u1 + 0.7 * u2 + noise * error
    return Table({"x1": u1 + offset, "x2": ratio * (u2 + offset), "y": y})


def unlike_ranges(m: int, noise: float, seed: int) -> Table:
    """x1 is uniform from 0 to 1 and x2 from 1 to 1000. They matter to y as much as those of `synthetic` do."""
    u1, u2, error = uniform(np.random.default_rng(seed), (m, 3)).astype(float).T
    x1, share = 0.5 + np.array([u1, u2]) / math.sqrt(12)
    return Table({"x1": x1, "x2": 1 + 999 * share, "y": 1 + u1 + 0.7 * u2 + noise * error})


def circles(seed: int, m: int = 500) -> Table:
    """Two noisy rings, one inside the other, which no line can separate."""
    rng = np.random.default_rng(seed)
    ring = np.arange(m) % 2
    angle = rng.uniform(0, 2 * math.pi, m)
    x1, x2 = (1 + ring) * np.array([np.cos(angle), np.sin(angle)]) + 0.17 * rng.standard_normal((2, m))
    return Table({"x1": x1, "x2": x2, "y": ring.astype(float)}, {"y": ["0", "1"]})


def split(m: int, test_fraction: float, seed: int, order_by: Array | None = None) -> tuple[Array, Array]:
    """Indices of the training and test rows. The test rows are random, or the largest in `order_by`."""
    count = max(1, round(m * test_fraction)) if test_fraction > 0 else 0
    if order_by is None:
        order = np.random.default_rng([seed, 1]).permutation(m)
    else:
        order = np.argsort(-order_by, kind="stable")
    return np.sort(order[count:]), np.sort(order[:count])


def two_classes(values: Array, are_words: bool) -> tuple[Array, float]:
    """A 0/1 target, and the value that defines it.

    Of words, 1 is the first against the rest, or the second of two. Of numbers, 1 is above the
    median, or the highest value where that is the median too.
    """
    distinct = np.unique(values)
    if are_words:
        chosen = distinct[-1] if len(distinct) == 2 else distinct[0]
        return (values == chosen).astype(float), float(chosen)
    threshold = np.median(values)
    if len(distinct) == 2 or threshold == distinct[-1] > distinct[0]:
        threshold = distinct[-2]
    return (values > threshold).astype(float), float(threshold)
