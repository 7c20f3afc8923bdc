"""Does a table need normalizing? Its columns' statistics, and what each scaler does for gradient descent."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Array
from engine.curvature import Curvature
from engine.datasets import Table
from engine.scalers import SCALERS, Scaling, is_constant, standardize

# A value is far out beyond this many interquartile ranges from the quartiles (Tukey's outer fences).
FENCE = 3
# Far values dominate σ when they are this rare and still hold this much of the variance.
RARE, DOMINANT = 0.05, 0.5
# A column is nearly a mix of others when they explain this much of its variance: a variance inflation of 50.
COLLINEAR = 0.98
# Scaling is worth its trouble when it divides the steps by this. Whitening always gets there in one step,
# but the weights lose their meaning, so it must gain far more.
WORTH_SCALING, WORTH_WHITENING = 2, 300
BLOCK_CELLS = 2**20

Reason = Literal[
    "no_features", "too_few_rows", "singular", "already_scaled", "outliers", "correlated", "different_scales"
]


@dataclass(frozen=True)
class ColumnAudit:
    """Over the cells that are present. With none, the figures are 0 and the column is constant."""

    name: str
    mean: float
    std: float
    low: float
    high: float
    missing: int
    is_constant: bool
    duplicate_of: str | None
    outliers: int  # 0 unless they dominate σ
    outlier_share: float  # of the variance


@dataclass(frozen=True)
class Collinear:
    name: str
    others: tuple[str, ...]  # earlier features, of which it is nearly a linear mix
    r_squared: float


@dataclass(frozen=True)
class Conditioning:
    """Of the squared loss over the weights and the bias. None where the Hessian is singular."""

    condition_number: float | None
    max_stable_rate: float
    steps: int | None  # at the best rate, from the worst start


@dataclass(frozen=True)
class Audit:
    columns: tuple[ColumnAudit, ...]
    features: tuple[str, ...]  # those that the figures below cover
    rows: int  # with a value in each of them
    collinear: tuple[Collinear, ...]
    scalers: Mapping[str, Conditioning]  # empty without a feature or two rows
    recommended: str
    reason: Reason


def audit(table: Table, features: Sequence[str]) -> Audit:
    columns = _describe_all(table)
    names, rows = _varying(table, features, columns)
    if not names:
        return Audit(tuple(columns.values()), (), len(rows), (), {}, "none", "no_features")
    if len(rows) < 2:
        return Audit(tuple(columns.values()), names, len(rows), (), {}, "standard", "too_few_rows")
    standard = _fit_by_column(standardize, rows)
    root = _root(rows, standard)
    # A scaler cannot undo a dependence, though its rounding can hide one.
    is_singular = not Curvature.of(root).smallest
    scalers = {
        name: _conditioning(root, standard, _fit(scaler.fit, rows, root, standard), is_singular)
        for name, scaler in SCALERS.items()
    }
    # With no more rows than weights every column is a mix of the others, which says nothing about it.
    enough = len(rows) > len(names)
    collinear = _collinear(root[:, :-1], names) if enough else ()
    # The robust scaler can do nothing for a column whose quartiles are equal.
    has_outliers = any(
        columns[name].outliers and np.ptp(np.percentile(values, [25, 75]))
        for name, values in zip(names, rows.T, strict=True)
    )
    recommended, reason = _recommend(scalers, has_outliers) if enough else ("standard", "too_few_rows")
    return Audit(tuple(columns.values()), names, len(rows), collinear, scalers, recommended, reason)


def _describe_all(table: Table) -> dict[str, ColumnAudit]:
    columns: dict[str, ColumnAudit] = {}
    alike: dict[int, list[str]] = {}
    for name in table.numeric:
        values = table.columns[name]
        # Adding 0 turns −0 into 0.
        earlier = alike.setdefault(hash((np.nan_to_num(values) + 0.0).tobytes()), [])
        twin = next((other for other in earlier if np.array_equal(values, table.columns[other], equal_nan=True)), None)
        earlier.append(name)
        columns[name] = _describe(name, values, twin)
    return columns


def _describe(name: str, column: Array, duplicate_of: str | None) -> ColumnAudit:
    values = column[~np.isnan(column)]
    missing = len(column) - len(values)
    if not len(values):
        return ColumnAudit(name, 0, 0, 0, 0, missing, True, duplicate_of, 0, 0)
    constant = bool(is_constant(values[:, None])[0])
    std, outliers = (0.0, (0, 0.0)) if constant else (float(values.std()), _outliers(values))
    low, high = float(values.min()), float(values.max())
    return ColumnAudit(name, float(values.mean()), std, low, high, missing, constant, duplicate_of, *outliers)


def _outliers(values: Array) -> tuple[int, float]:
    lower, upper = np.percentile(values, [25, 75])
    far = (values < lower - FENCE * (upper - lower)) | (values > upper + FENCE * (upper - lower))
    count = int(far.sum())
    # If the rest are all alike this is a rare flag, and its few ones are the signal.
    if not 0 < count <= max(1, RARE * len(values)) or np.ptp(values[~far]) == 0:
        return 0, 0.0
    squares = (values - values.mean()) ** 2
    share = float(squares[far].sum() / squares.sum())
    return (count, share) if share > DOMINANT else (0, 0.0)


def _varying(
    table: Table, features: Sequence[str], columns: Mapping[str, ColumnAudit]
) -> tuple[tuple[str, ...], Array]:
    """The features that add something, and their complete rows."""
    firsts: dict[str, str] = {}
    for name in features:
        if not columns[name].is_constant:
            firsts.setdefault(columns[name].duplicate_of or name, name)
    names = list(firsts.values())
    complete = np.ones(len(table) if table.columns else 0, bool)
    for name in names:
        complete &= ~np.isnan(table.columns[name])
    if complete.sum() > len(names):  # dropping rows can leave a column constant
        names = [name for name in names if not is_constant(table.columns[name][complete, None])[0]]
    rows = np.empty((int(complete.sum()), len(names)), order="F")
    for index, name in enumerate(names):
        rows[:, index] = table.columns[name][complete]
    return tuple(names), rows


def _root(rows: Array, standard: Scaling) -> Array:
    """R of the standardized rows and a column of ones, built a block at a time to spare memory."""
    root = np.empty((0, rows.shape[1] + 1))
    step = BLOCK_CELLS // root.shape[1]
    for start in range(0, len(rows), step):
        block = standard.transform(rows[start : start + step])
        block = np.column_stack([block, np.ones(len(block))]) / math.sqrt(len(rows))
        root = np.asarray(np.linalg.qr(np.vstack([root, block]), mode="r"))
    return root


def _fit_by_column(fit: Callable[[Array], Scaling], rows: Array) -> Scaling:
    step = max(1, BLOCK_CELLS // len(rows))
    parts = [fit(rows[:, start : start + step]) for start in range(0, rows.shape[1], step)]
    return Scaling(np.concatenate([part.shift for part in parts]), np.concatenate([part.scale for part in parts]))


def _fit(fit: Callable[[Array], Scaling], rows: Array, root: Array, standard: Scaling) -> Scaling:
    """The same as fit(rows), without the several copies of a large table that it would make."""
    if rows.size <= BLOCK_CELLS:
        return fit(rows)
    # A scaler that mixes columns goes by their means and covariances, which these few rows share.
    spread = root[:, :-1] * math.sqrt(len(root))
    mixing = fit(standard.inverse(np.vstack([spread, -spread])))
    return _fit_by_column(fit, rows) if mixing.matrix is None else mixing


def _conditioning(root: Array, standard: Scaling, scaling: Scaling, is_singular: bool) -> Conditioning:
    """Every scaler is affine, so its Hessian follows from the standardized one without another pass."""
    ones = root[:, -1:]
    scaled = (root[:, :-1] * standard.scale + ones * (standard.shift - scaling.shift)) / scaling.scale
    if scaling.matrix is not None:
        scaled = scaled @ scaling.matrix
    curvature = Curvature.of(np.hstack([scaled, ones]) * math.sqrt(len(root)))
    condition = curvature.condition_number
    if is_singular or condition is None or not math.isfinite(100 * condition):  # the steps are about 3.5κ
        return Conditioning(None, curvature.max_stable_rate, None)
    return Conditioning(condition, curvature.max_stable_rate, curvature.steps_to_converge(curvature.best_rate))


def _collinear(root: Array, names: Sequence[str]) -> tuple[Collinear, ...]:
    """Each column that earlier ones explain, with the few of them that it takes."""
    correlations = root.T @ root
    left = correlations.copy()  # what the independent columns so far leave unexplained
    independent: list[int] = []
    found = []
    for index, name in enumerate(names):
        if left[index, index] > 1 - COLLINEAR:
            independent.append(index)
            left[index:, index:] -= np.outer(left[index:, index], left[index, index:] / left[index, index])
        else:
            others, r_squared = _explain(correlations, index, independent)
            found.append(Collinear(name, tuple(names[other] for other in others), r_squared))
    return tuple(found)


def _explain(correlations: Array, index: int, candidates: list[int]) -> tuple[list[int], float]:
    """Forward selection: takes the candidate that explains most of the rest, until enough is explained."""
    among = correlations[np.ix_(candidates, candidates)]
    shared, own = correlations[candidates, index], np.ones(len(candidates))
    factors = np.zeros_like(among)  # of a Cholesky decomposition, in the order chosen
    chosen: list[int] = []
    r_squared = 0.0
    while r_squared < COLLINEAR and len(chosen) < len(candidates):
        gains = shared**2 / np.maximum(own, 1e-12)
        gains[chosen] = -1
        best, done = int(gains.argmax()), len(chosen)
        length = math.sqrt(max(own[best], 1e-12))
        factors[done] = (among[best] - factors[:done, best] @ factors[:done]) / length
        shared = shared - factors[done] * shared[best] / length
        own = own - factors[done] ** 2
        r_squared += float(gains[best])
        chosen.append(best)
    return sorted(candidates[at] for at in chosen), min(r_squared, 1.0)


def _recommend(scalers: Mapping[str, Conditioning], has_outliers: bool) -> tuple[str, Reason]:
    steps = {name: math.inf if each.steps is None else each.steps for name, each in scalers.items()}
    if steps["standard"] == math.inf:
        return "standard", "singular"
    # Robust scaling keeps the ordinary rows apart but leaves the outliers large, so it must still beat raw.
    if has_outliers and WORTH_SCALING * steps["robust"] <= steps["none"]:
        return "robust", "outliers"
    if WORTH_WHITENING * steps["whiten"] <= min(steps["standard"], steps["none"]):
        return "whiten", "correlated"
    if WORTH_SCALING * steps["standard"] <= steps["none"]:
        return "standard", "different_scales"
    return "none", "already_scaled"
