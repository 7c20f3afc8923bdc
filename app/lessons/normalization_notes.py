"""The normalization lesson's results in words."""

from app.labels import SCALER_LABELS, name_part
from app.language import _, ngettext
from app.lesson import Note
from app.lessons.normalization_model import NormalizationQuery, NormalizationResult, SideResult, Stage
from app.notation import number, percent
from app.sources import Source, dropped_sentence
from engine.losses import LOSSES
from engine.scalers import SCALERS


def notes(
    query: NormalizationQuery, result: NormalizationResult, source: Source, threshold: float | None
) -> dict[str, Note]:
    race = _race_sentence(result)
    remarks = [*_scaler_remarks(query, result), *_loss_remarks(query, result, source, threshold)]
    labels = {"y": "b" if query.plane == "bias" else "w₂"}
    for key, side in (("raw", result.raw), ("normalized", result.normalized)):
        labels[f"{key}_facts"] = _("κ = {kappa} · limit η < {limit} · {steps}").format(
            kappa=number(side.condition_number), limit=number(side.max_stable_rate, 2), steps=_steps(side)
        )
        labels[f"{key}_stretch"] = _stretch(side, labels["y"])
    labels |= {"raw": _("Raw inputs"), "normalized": _("Normalized inputs")}
    if query.scaler != "standard":
        labels["normalized"] = _(SCALER_LABELS[query.scaler])
    return {
        "surfaces": Note(caption=" ".join([race, *remarks]), labels=labels),
        "convergence": Note(caption=_convergence_sentence(query, result)),
        "data": _data_note(query, result),
        "test_error": _test_note(query, result),
    }


def _steps(side: SideResult) -> str:
    if side.steps_to_converge is None:
        return _("diverges") if side.status == "diverged" else _("never converges")
    count = ("≈ " if side.steps_are_estimated else "") + number(side.steps_to_converge)
    return ngettext("{count} step", "{count} steps", side.steps_to_converge).format(count=count)


def _stretch(side: SideResult, y_name: str) -> str:
    if side.surface is None or side.surface.stretch == 1:
        return _("axes to equal scale")
    stretch = side.surface.stretch
    return _("{axis} axis stretched {factor}×").format(
        axis="w₁" if stretch > 1 else y_name, factor=number(max(stretch, 1 / stretch))
    )


def _race_sentence(result: NormalizationResult) -> str:
    raw, normalized = result.raw.steps_to_converge, result.normalized.steps_to_converge
    if raw == 0 or normalized == 0:
        return _("The start is the optimum itself, so there is nothing to descend.")
    if raw is None or normalized is None:
        return " ".join([_side_sentence(_("Raw"), result.raw), _side_sentence(_("Normalized"), result.normalized)])
    if raw == normalized:
        return _("Both sides need {steps}: no speed-up.").format(steps=_steps(result.raw))
    if raw > normalized:
        sentence = _("Normalized, descent needs {normalized} instead of {raw}: {factor} times faster.")
    else:
        sentence = _("Normalized this way, descent needs {normalized} instead of {raw}: {factor} times slower.")
    factor = number(max(raw / normalized, normalized / raw), 2)
    return sentence.format(normalized=_steps(result.normalized), raw=_steps(result.raw), factor=factor)


def _side_sentence(name: str, side: SideResult) -> str:
    if side.status == "diverged":
        sentence = _("{side}: descent diverges, because η = {rate} is above the limit {limit}.")
    elif side.steps_to_converge is None:
        sentence = _("{side}: descent never settles at η = {rate}.")
    else:
        sentence = _("{side}: {steps} at η = {rate}.")
    return sentence.format(
        side=name, steps=_steps(side), rate=number(side.learning_rate), limit=number(side.max_stable_rate)
    )


def _scaler_remarks(query: NormalizationQuery, result: NormalizationResult) -> list[str]:
    kappa, standardized = result.normalized.condition_number, result.standardized_condition_number
    figures = {"kappa": number(kappa), "standardized": number(standardized)}
    if kappa is None:
        return [_("The bowl is a trough (κ = ∞): one feature is constant, or repeats the other.")]
    if SCALERS[query.scaler].is_mistake:
        return [
            _("Dividing by σ² turns the stretch round: κ = {kappa}, where σ gives {standardized}.").format(**figures)
        ]
    if result.normalized.matrix is not None:
        return [_("Whitening gives κ = {kappa}; standardizing alone leaves {standardized}.").format(**figures)]
    if (
        query.plane == "weights"
        and standardized is not None
        and standardized > 5
        and LOSSES[query.loss or ""].is_quadratic
    ):
        return [
            _("The features are correlated, so even standardized κ is {standardized}. Try whitening.").format(**figures)
        ]
    return []


def _loss_remarks(
    query: NormalizationQuery, result: NormalizationResult, source: Source, threshold: float | None
) -> list[str]:
    remarks = []
    target = query.columns[2]
    if threshold is not None:
        words = source.table.words.get(target)
        condition = f"{target} = {words[int(threshold)]}" if words else f"{target} > {number(threshold)}"
        remarks.append(_("y is 1 where {condition}.").format(condition=condition))
    if result.separable:
        remarks.append(
            _("A line separates the classes, so the cost has no minimum; the star is a lightly penalized fit.")
        )
    elif not LOSSES[query.loss or ""].is_quadratic:
        remarks.append(_("The curvature changes along the path; κ and the limit hold at the optimum."))
    if result.rows_on_surface < result.rows_train:
        remarks.append(
            _("The surface uses a random {sample} of the {rows} training rows.").format(
                sample=number(result.rows_on_surface), rows=number(result.rows_train)
            )
        )
    if result.rows_dropped:
        remarks.append(dropped_sentence(result.rows_dropped))
    return remarks


def _convergence_sentence(query: NormalizationQuery, result: NormalizationResult) -> str:
    sides = " ".join([_side_sentence(_("Raw"), result.raw), _side_sentence(_("Normalized"), result.normalized)])
    if query.raw_rate == query.normalized_rate == "best":
        return sides + " " + _("Each side runs at its own best rate.")
    return sides


def _moments(stage: Stage) -> str:
    # After centring, what is left of the mean is rounding error.
    means = [0 if abs(mean) < 1e-9 * std else mean for mean, std in zip(stage.mean, stage.std, strict=True)]
    return "\n".join(
        f"μ{i} = {number(mean)}   σ{i} = {number(std)}" for i, mean, std in zip("₁₂", means, stage.std, strict=True)
    )


def _data_note(query: NormalizationQuery, result: NormalizationResult) -> Note:
    x1, x2 = ("x₁", "x₂") if query.dataset == "synthetic" else query.columns[:2]
    titles = [_("1. Raw"), _("2. Mean subtracted"), _("3. Divided by σ")]
    if query.scaler != "standard":
        label = _(SCALER_LABELS[query.scaler])
        titles[1:] = [_("2. Shifted"), "3. " + (label if SCALERS[query.scaler].is_mistake else name_part(label))]
    labels = {"x1": x1, "x2": x2}
    for index, stage in enumerate(result.stages or []):
        labels |= {f"title{index}": titles[index], f"moments{index}": _moments(stage)}
    sentences = [
        _("{train} training rows (dots) set the shift ({shift}) and the scale ({scale}).").format(
            train=number(result.rows_train),
            shift="; ".join(map(number, result.normalized.shift)),
            scale="; ".join(map(number, result.normalized.scale)),
        )
    ]
    if result.rows_test and query.test_scaling == "train":
        sentences.append(_("The test rows (crosses) are scaled by those same numbers."))
    elif result.rows_test:
        sentences.append(_("The test rows (crosses) are scaled by their own statistics, and land in the wrong place."))
    if result.stages and len(result.stages[0].train.x) < result.rows_train:
        sentences.append(
            _("A random {count} of the training rows are drawn.").format(count=len(result.stages[0].train.x))
        )
    if result.rows_dropped:
        sentences.append(dropped_sentence(result.rows_dropped))
    return Note(caption=" ".join(sentences), labels=labels)


def _test_note(query: NormalizationQuery, result: NormalizationResult) -> Note:
    if result.test is None:
        return Note(caption=_("There are no test rows. Raise the test share above 0."))
    is_classes = LOSSES[query.loss or ""].needs_classes
    show = percent if is_classes else number
    right, wrong = (show(score.error) for score in (result.test.by_training_statistics, result.test.by_own_statistics))
    label = _("{error} misclassified") if is_classes else _("RMS error {error}")
    sentence = ngettext(
        "On {count} test row: {right} with the training statistics, and {wrong} with the test set's own.",
        "On {count} test rows: {right} with the training statistics, and {wrong} with the test set's own.",
        result.rows_test,
    )
    labels = {"right": label.format(error=right), "wrong": label.format(error=wrong)}
    caption = sentence.format(count=number(result.rows_test), **labels)
    if len(result.test.targets) < result.rows_test:
        caption += " " + _("A random {count} of them are drawn.").format(count=len(result.test.targets))
    labels |= {"output": "z = w·x + b", "classes": "0, 1"} if is_classes else {"output": _("predicted ŷ")}
    return Note(caption=caption, labels=labels)
