"""Puts the optimizers lesson's results into words."""

import math
from statistics import fmean, median, pstdev

from app.core.labels import SCALER_LABELS, name_part
from app.core.language import _
from app.core.notation import in_full, magnitude, number, roughly, row_count, step_count
from app.core.result import Note
from app.lessons.optimizers.query import LABELS, OptimizersQuery
from app.lessons.optimizers.result import OptimizerRun, OptimizersResult, StabilityMap
from app.lessons.shared.bowl_notes import bowl_subject, loss_remarks, plane_labels, shape_label, stretch_label
from app.lessons.shared.colours import colour_labels
from app.lessons.shared.subjects import joined


def notes(
    query: OptimizersQuery, result: OptimizersResult, threshold: float | None, batch: int | None
) -> dict[str, Note]:
    subject = joined(
        bowl_subject(query, result),
        name_part(_(SCALER_LABELS[query.scaler])),
        shape_label(result.condition_number),
        _("{rows} in a step").format(rows=row_count(batch)) if batch else "",
    )
    made = {}
    if result.runs:
        labels = (
            colour_labels(query.names) | plane_labels(query, result) | {"stretch": stretch_label(query, result.surface)}
        )
        for index, run in enumerate(result.runs):
            labels |= {f"run{index}": _name(run), f"outcome{index}": _outcome(result, run)}
        race = _race_sentences(result, batch)
        made["paths"] = Note(
            caption=" ".join([*race, *loss_remarks(query, result, threshold)]), subject=subject, labels=labels
        )
        made["convergence"] = Note(
            caption=" ".join([*race, *_watching_sentences(query, result)]),
            subject=subject,
            labels=labels,
            table=_table(result),
        )
    if result.stability:
        made["stability"] = _map_note(result.stability, subject)
    return made


def _name(run: OptimizerRun) -> str:
    return _(LABELS[run.optimizer])


def _count(run: OptimizerRun) -> str:
    count = run.steps_to_converge or 0
    if run.steps_are_estimated:
        return "≈ " + in_full(roughly(count))
    return str(count) if count < 100 else in_full(count)


def _steps(count: int, is_estimate: bool) -> str:
    return "≈ " + step_count(int(roughly(count))) if is_estimate else step_count(count)


def _outcome(result: OptimizersResult, run: OptimizerRun) -> str:
    if run.steps_to_converge is not None:
        return _steps(run.steps_to_converge, run.steps_are_estimated)
    if run.status == "diverged":
        return _("diverges")
    if result.separable:
        return _("no finish line")
    return (
        _("does not settle")
        if run.status == "bouncing"
        else _("over {steps}").format(steps=step_count(result.patience))
    )


def _late_gap(run: OptimizerRun) -> float:
    """log10 of the median gap in the last quarter of the path, as a share of the first."""
    gaps = run.path.log10_gap
    return median(-math.inf if gap is None else gap for gap in gaps[-1 - len(gaps) // 4 :])


def _race_sentences(result: OptimizersResult, batch: int | None) -> list[str]:
    runs = result.runs
    if runs[0].steps_to_converge == 0:
        return [_("The start is already at the lowest cost, so there is nothing to descend.")]
    arrived = sorted((run for run in runs if run.steps_to_converge), key=lambda run: run.steps_to_converge or 0)
    diverged = [run for run in runs if run.status == "diverged"]
    others = [run for run in runs if not run.steps_to_converge and run.status != "diverged"]
    sentences = []
    if arrived:
        counts = ", ".join(f"{_name(run)} {_count(run)}" for run in arrived)
        sentences.append(_("Steps to reach the lowest cost and stay there: {runs}.").format(runs=counts))
    if others:
        if batch and all(_is_a_cloud(result, run) for run in others):
            sentences.append(_("Noisy steps end in a cloud round the lowest cost."))
        sentence = _("{name} has not settled: its gap to the lowest cost is near {share} times the first.")
        sentences += [sentence.format(name=_name(run), share=magnitude(_late_gap(run), 2)) for run in others]
    if diverged:
        sentences.append(_("Diverged: {designs}.").format(designs=", ".join(map(_name, diverged))))
    return sentences


def _is_a_cloud(result: OptimizersResult, run: OptimizerRun) -> bool:
    """Whether the second half of the path scatters round the optimum, and has not merely stalled somewhere."""
    halves = [values[len(values) // 2 :] for values in (run.path.x, run.path.y)]
    return all(abs(fmean(half) - centre) < 2 * pstdev(half) for half, centre in zip(halves, result.centre, strict=True))


def _watching_sentences(query: OptimizersQuery, result: OptimizersResult) -> list[str]:
    """Explains what the curves cannot show, since a run is followed beyond the steps that are drawn."""
    sentences = []
    for run in result.runs:
        if run.status == "bouncing" and run.first_left and (run.first_reached or 0) <= query.steps:
            sentence = _("{name} reaches the line at step {step}, but leaves it at step {later}.")
            if run.first_left > query.steps:
                sentence = _("{name} reaches the line at step {step}, but leaves it at step {later}, beyond the plot.")
            sentences.append(
                sentence.format(name=_name(run), step=number(run.first_reached), later=number(run.first_left))
            )
    if any(run.steps_to_converge and run.beta2 is not None for run in result.runs):
        sentences.append(_("“Stay” means until step {step} at least.").format(step=number(2 * result.patience)))
    if any(run.steps_are_estimated for run in result.runs):
        sentences.append(_("A count with ≈ comes from a formula, which RMSProp and Adam do not have."))
    if not isinstance(query.learning_rate, str):
        return [*sentences, _("All run at the rate {rate}.").format(rate=number(query.learning_rate))]
    return [*sentences, _("Each runs at the best of the rates that were tried.")]


def _table(result: OptimizersResult) -> list[list[str]]:
    def row(run: OptimizerRun) -> list[str]:
        betas = (
            "–" if beta is None else number(beta, 4) if beta < 0.9999 else f"1 − {number(1 - beta, 2)}"
            for beta in (run.beta1, run.beta2)
        )
        return [_name(run), number(run.learning_rate), *betas, _outcome(result, run)]

    return [[_("Optimizer"), _("Learning rate"), "β₁", "β₂", _("To converge")], *map(row, result.runs)]


def _map_note(stability: StabilityMap, subject: str) -> Note:
    cells = [
        (steps, beta, rate)
        for beta, row in zip(stability.betas, stability.steps, strict=True)
        for rate, steps in zip(stability.learning_rates, row, strict=True)
        if steps is not None
    ]
    name = _(LABELS[stability.optimizer])

    def counted(steps: int) -> str:
        return _steps(steps, is_estimate=steps > 2 * stability.patience)

    if not cells:
        sentence = _("{name} converges within {steps} at none of these settings.")
        sentences = [sentence.format(name=name, steps=step_count(stability.patience))]
    else:
        steps, beta, rate = min(cells)
        sentence = _("On this map {name} is quickest at the rate {rate} with β₁ = {beta}: {steps}.")
        sentences = [sentence.format(name=name, rate=number(rate), beta=f"{beta:g}", steps=counted(steps))]
        if without := [steps for steps, each, _rate in cells if each == 0 and beta]:
            sentences.append(_("With β₁ = 0 the best is {steps}.").format(steps=counted(min(without))))
    if stability.edge is None:
        sentences.append(_("No formula gives an edge of divergence here."))
    return Note(caption=" ".join(sentences), hint=_("Click on the map to try a setting."), subject=subject)
