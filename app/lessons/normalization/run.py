"""Computes the normalization lesson's answer."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.controls import log_stops
from app.core.language import _
from app.core.query import ControlState
from app.core.refusal import Refusal
from app.core.runtime import Runtime
from app.lessons.normalization.notes import notes
from app.lessons.normalization.query import NormalizationQuery
from app.lessons.normalization.result import (
    NormalizationResult,
    Optimum,
    Path,
    Points,
    Sample,
    SideResult,
    Stage,
    SurfaceGrid,
    TestResult,
    TestScore,
)
from app.lessons.shared.curves import logs
from app.tables.source import Source
from engine.arrays import Array
from engine.curvature import TOLERANCE
from engine.datasets import Rows, split, two_classes
from engine.descent import descend
from engine.landscape import PLANES, SEPARABLE_PENALTY, surface
from engine.losses import LOSSES, Loss
from engine.scaled import log10
from engine.scalers import SCALERS, Scaling, is_constant
from engine.study import Side, Study, study

MOST_POINTS_DRAWN = 400
MOST_POINTS_BY_SURFACE = 60
# The rate slider stops at these multiples of the stable limit. They are densest near it, where descent oscillates.
RATE_SHARES = log_stops(0.001, 3, 0.7, 0.85, 0.9, 0.93, 0.96, 0.98, 0.99, 1.01, 1.02, 1.05, 1.1)


@dataclass(frozen=True)
class Prepared:
    """The results that need a pass over the data. They are cached, as rates, steps and start do not change them."""

    study: Study
    train_count: int
    test_count: int
    threshold: float | None
    stages: dict[str, list[Stage]]  # There is one list for each value of test_scaling.
    test: TestResult | None
    samples: list[Sample]  # The raw side's comes first.


def run(query: NormalizationQuery, figures: Collection[str], runtime: Runtime) -> NormalizationResult:
    source = query.data()
    prepared = _prepared(query, source, runtime)
    sides = prepared.study
    used = prepared.train_count + prepared.test_count
    result = NormalizationResult(
        settings=query.settings(),
        feature_count=1 if query.has_one_feature else 2,
        rows_used=used,
        rows_dropped=len(source.table) - used,
        rows_train=prepared.train_count,
        rows_test=prepared.test_count,
        rows_on_surface=len(sides.raw.bowl.target),
        separable=sides.raw.bowl.fit.is_separable,
        raw=_race(query, sides.raw, query.raw_rate, "surfaces" in figures),
        normalized=_race(query, sides.normalized, query.normalized_rate, "surfaces" in figures),
        standardized_condition_number=sides.standardized.bowl.curvature.condition_number,
        stages=prepared.stages[query.test_scaling] if "data" in figures else None,
        test=prepared.test,
    )
    if "surfaces" in figures:
        result.raw.sample, result.normalized.sample = prepared.samples
    result.controls = {
        "raw_rate": _rate_control(result.raw),
        "normalized_rate": _rate_control(result.normalized),
    }
    rightly = (
        _race(query, sides.standardized, query.normalized_rate, False) if SCALERS[query.scaler].is_mistake else None
    )
    result.display = notes(query, result, source, prepared.threshold, rightly)
    return result


def script_values(query: NormalizationQuery, runtime: Runtime) -> dict[str, Any]:
    source, result = query.data(), run(query, (), runtime)
    if result.normalized.full_condition_number is None:
        raise Refusal("x2", _("A script needs two features that vary, and that differ from each other."))
    scaler = SCALERS[query.scaler]
    if query.has_one_feature and scaler.mixes_columns:
        scaler = SCALERS["standard"]  # Whitening a single column only standardizes it.
    columns = query.columns[1:] if query.has_one_feature else query.columns
    return {
        "result": result,
        "scaler": scaler,
        "rows": None if query.dataset == "synthetic" else source.complete_rows(columns),
        "threshold": _prepared(query, source, runtime).threshold,
        "is_words": query.target in source.table.words,
        "moving": [0, 1] if query.has_one_feature else list(PLANES[query.plane]),
        "penalty": SEPARABLE_PENALTY if result.separable else 0,
    }


def _prepared(query: NormalizationQuery, source: Source, runtime: Runtime) -> Prepared:
    key = ("study", source.key, query.columns, query.scaler, query.loss, query.plane)
    return runtime.recall((*key, query.test_fraction, query.split, query.seed), lambda: _prepare(query, source))


def _prepare(query: NormalizationQuery, source: Source) -> Prepared:
    loss = LOSSES[query.loss or ""]
    table = source.complete_rows(query.columns)
    _require_variation(query, table)
    target, threshold = table[:, 2], None
    if loss.needs_classes or query.target in source.table.words:
        target, threshold = two_classes(target, query.target in source.table.words)
    # The engine's model has two inputs. One that is always 0 gets the weight 0, and leaves ŷ = w·x + b.
    rows = Rows(np.column_stack([table[:, 0], np.zeros(len(table))]) if query.has_one_feature else table[:, :2], target)
    order_by = table[:, 0] if query.split == "shifted" else None
    train, test = (rows.pick(indices) for indices in split(len(rows), query.test_fraction, query.seed, order_by))
    _require_variation(query, np.column_stack([train.inputs, train.target]))

    scaler = SCALERS[query.scaler]
    sides = study(train, loss, scaler, query.plane, query.seed)
    fitted = sides.normalized.scaling
    own = scaler.fit(test.inputs) if len(test) else fitted
    drawn = test.sample(MOST_POINTS_DRAWN // 2, query.seed)
    scores = None
    if len(test):
        scores = TestResult(
            by_training_statistics=_score(sides.normalized, fitted, loss, test, drawn),
            by_own_statistics=_score(sides.normalized, own, loss, test, drawn),
            targets=drawn.target.tolist(),
        )
    stages = _stages(query, train, drawn, fitted, own)
    few = train.sample(MOST_POINTS_BY_SURFACE, query.seed)
    samples = [
        Sample(x1=inputs[:, 0].tolist(), x2=inputs[:, 1].tolist(), y=few.target.tolist())
        for inputs in (few.inputs, fitted.transform(few.inputs))
    ]
    return Prepared(sides, len(train), len(test), threshold, stages, scores, samples)


def _require_variation(query: NormalizationQuery, table: Array) -> None:
    x1_is_constant, x2_is_constant, target_is_constant = is_constant(table)
    if target_is_constant:
        message = _("The target “{name}” is constant in the training rows, so there is nothing to learn.")
        raise Refusal("target", message.format(name=query.target))
    if x1_is_constant and query.has_one_feature:
        raise Refusal("x1", _("The feature “{name}” is constant in the training rows.").format(name=query.x1))
    if x1_is_constant and x2_is_constant:
        message = _("“{x1}” and “{x2}” are both constant in the training rows. Choose a column that varies.")
        raise Refusal("x1", message.format(x1=query.x1, x2=query.x2))


def _score(side: Side, scaling: Scaling, loss: Loss, test: Rows, drawn: Rows) -> TestScore:
    outputs = side.outputs(scaling.transform(test.inputs))
    return TestScore(
        cost=loss.value(outputs, test.target).mean(),
        error=loss.error(outputs, test.target),
        outputs=side.outputs(scaling.transform(drawn.inputs)).tolist(),
    )


def _stages(
    query: NormalizationQuery, train: Rows, test: Rows, fitted: Scaling, own: Scaling
) -> dict[str, list[Stage]]:
    def steps(rows: Rows, scaling: Scaling) -> list[Array]:
        each = [rows.inputs, rows.inputs - scaling.shift, scaling.transform(rows.inputs)]
        # A single feature is drawn against the target, which no scaler changes.
        return [np.column_stack([inputs[:, 0], rows.target]) for inputs in each] if query.has_one_feature else each

    def points(rows: Array) -> Points:
        return Points(x=rows[:, 0].tolist(), y=rows[:, 1].tolist())

    drawn = steps(train.sample(MOST_POINTS_DRAWN, query.seed), fitted)
    moments = [(rows.mean(axis=0).tolist(), rows.std(axis=0).tolist()) for rows in steps(train, fitted)]
    return {
        name: [
            Stage(train=points(train_rows), test=points(test_rows), mean=mean, std=std)
            for train_rows, test_rows, (mean, std) in zip(drawn, steps(test, scaling), moments, strict=True)
        ]
        for name, scaling in (("train", fitted), ("own", own))
    }


def _race(query: NormalizationQuery, side: Side, rate: float | str, with_surface: bool) -> SideResult:
    bowl, scaling = side.bowl, side.scaling
    start = bowl.start_matrix @ (query.start_x, query.start_y)
    descent = descend(bowl, start, query.steps, None if isinstance(rate, str) else rate)
    grid = None
    if with_surface:
        window = surface(bowl, start)
        grid = SurfaceGrid(
            x=window.x.tolist(),
            y=window.y.tolist(),
            cost=window.cost.tolist(),
            stretch=window.stretch,
            floor=bowl.floor,
            finest_gap=window.finest_gap,
        )
    first, finish = logs(log10(descent.gaps[0] * np.array([1, TOLERANCE])))
    x, y = (bowl.centre + descent.offsets).T.tolist()
    return SideResult(
        shift=scaling.shift.tolist(),
        scale=scaling.scale.tolist(),
        matrix=None if scaling.matrix is None else scaling.matrix.tolist(),
        optimum=Optimum(weights=bowl.parameters[:2].tolist(), bias=bowl.parameters[2], cost=bowl.lowest_cost),
        centre=bowl.centre.tolist(),
        to_start=np.linalg.inv(bowl.start_matrix).tolist(),
        condition_number=bowl.curvature.condition_number,
        full_condition_number=(bowl.curvature if query.has_one_feature else bowl.full_curvature).condition_number,
        max_stable_rate=bowl.curvature.max_stable_rate,
        surface=grid,
        path=Path(
            x=x,
            y=y,
            cost=(bowl.floor + descent.gaps).tolist(),
            log10_gap=logs(log10(descent.gaps) - log10(descent.gaps[0] or 1)),
        ),
        log10_first_gap=first,
        log10_finish_gap=None if bowl.fit.is_separable else finish,
        learning_rate=descent.rate,
        steps_to_converge=descent.steps_to_converge,
        steps_are_estimated=descent.is_estimate,
        steps_are_lower_bound=descent.is_lower_bound,
        status=descent.status,
    )


def _rate_control(side: SideResult) -> ControlState:
    stops = sorted({float(f"{share * side.max_stable_rate:.3g}") for share in RATE_SHARES})
    return ControlState(stops=stops, mark=side.max_stable_rate, value=side.learning_rate)
