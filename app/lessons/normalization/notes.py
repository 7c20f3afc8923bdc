"""The normalization lesson's results in words."""

from itertools import pairwise

from app.core.labels import SCALER_LABELS, name_part
from app.core.language import _, ngettext
from app.core.notation import in_full, magnitude, number, percent, roughly, rounded_down, step_count, told_apart
from app.core.result import Note
from app.lessons.normalization.query import NormalizationQuery
from app.lessons.normalization.result import NormalizationResult, SideResult, Stage
from app.lessons.shared.bowl_notes import bowl_subject, loss_remarks, plane_labels, shape_label, stretch_label
from app.lessons.shared.subjects import joined
from app.tables.source import dropped_sentence
from engine.descent import has_fallen_back
from engine.losses import LOSSES
from engine.scalers import SCALERS


def notes(
    query: NormalizationQuery,
    result: NormalizationResult,
    threshold: float | None,
    rightly: SideResult | None,
) -> dict[str, Note]:
    """Writes each figure's note. If the scaler is a mistake, `rightly` is the descent on standardized inputs."""
    race = _mistake_sentence(result.normalized, rightly) if rightly else _race_sentence(result)
    if _changes_nothing(result.normalized) and query.raw_rate == query.normalized_rate:
        race = _("With no scaling, both sides are the same problem.") + " " + _side_sentence(_("Raw"), result.raw)
    remarks = [*_scaler_remarks(query, result), *loss_remarks(query, result, threshold)]
    if query.has_one_feature:
        remarks.insert(0, _line_sentence(query, result.raw))
    made = {
        "surfaces": Note(
            caption=" ".join([race, *remarks]),
            panel_captions=[_side_sentence(_("Raw"), result.raw), _side_sentence(_("Normalized"), result.normalized)],
            labels=_surface_labels(query, result),
        ),
        "convergence": _convergence_note(query, result),
        "data": _data_note(query, result),
        "test_error": _test_note(query, result),
    }
    subject = bowl_subject(query, result)
    for note in made.values():
        note.subject = subject
    limits = {
        key: rounded_down(side.max_stable_rate) for key, side in (("raw", result.raw), ("scaled", result.normalized))
    }
    made["surfaces"].subject = joined(subject, _("rate limit {raw} raw, {scaled} normalized").format(**limits))
    return made


def _surface_labels(query: NormalizationQuery, result: NormalizationResult) -> dict[str, str]:
    x1, x2, target = ("x₁", "x₂", "y") if query.is_made_up else query.columns
    labels = {
        **plane_labels(query, result),
        "raw": _("Raw inputs"),
        "normalized": _("Normalized inputs") if query.scaler == "standard" else _(SCALER_LABELS[query.scaler]),
        "x1": _("input {name}").format(name=x1),
        "x2": _("input {name}").format(name=x2),
        "target": target if query.has_one_feature else _("{target}, adjusted").format(target=target),
    }
    if LOSSES[query.loss or ""].needs_classes:
        labels["classes"] = _("class")
    for key, side in (("raw", result.raw), ("normalized", result.normalized)):
        shape = shape_label(side.condition_number)
        labels[f"{key}_facts"] = joined(_steps(side), shape)
        labels[f"{key}_stretch"] = stretch_label(query, side.surface)
    return labels


def _line_sentence(query: NormalizationQuery, raw: SideResult) -> str:
    sentence = _("With one feature, the model is w·x + b. On raw “{name}”, the star is at w = {slope}, b = {bias}.")
    return sentence.format(name=query.x1, slope=number(raw.optimum.weights[0]), bias=number(raw.optimum.bias))


def _changes_nothing(side: SideResult) -> bool:
    return side.matrix is None and not any(side.shift) and set(side.scale) == {1}


def _steps(side: SideResult) -> str:
    if _bounces_high(side):
        return _("bounces for ever")
    if side.status == "diverged":
        return _("diverges") if _has_grown(side) else _("will diverge")
    if side.status == "bouncing":
        return _("bounces for ever") if _has_risen(side) else _("will never settle")
    if side.steps_to_converge is None:
        return _("no finish line")
    steps = step_count(_printed_count(side))
    if side.steps_are_lower_bound:
        return _("over {steps}").format(steps=steps)
    return f"≈ {steps}" if side.steps_are_estimated else steps


def _printed_count(side: SideResult) -> int | None:
    count = side.steps_to_converge
    return int(roughly(count, side.steps_are_lower_bound)) if count and side.steps_are_estimated else count


def _has_risen(side: SideResult) -> bool:
    """Far from the optimum the logistic cost is less curved, so it can fall for a long time before it bounces."""
    return any(later > earlier for earlier, later in pairwise(side.path.cost))


def _bounces_high(side: SideResult) -> bool:
    """The logistic loss has a bounded slope, so its cost can end above the start without growing any further."""
    cost = side.path.cost
    return side.status == "diverged" and _has_grown(side) and has_fallen_back(cost)


def _has_grown(side: SideResult) -> bool:
    """Whether the cost ends above its start. A path of a single point counts, because it overflowed at once.

    With a rate just above the limit, the cost can fall for all the steps that are drawn and grow only later.
    """
    return len(side.path.cost) == 1 or side.path.cost[-1] > side.path.cost[0]


def _race_sentence(result: NormalizationResult) -> str:
    raw, normalized = _printed_count(result.raw), _printed_count(result.normalized)
    if raw == 0 or normalized == 0:
        return _("The start is already at the lowest cost, so there is nothing to descend.")
    if raw is None or normalized is None or result.normalized.steps_are_lower_bound:
        return _both_sides(result)
    ratio = max(raw / normalized, normalized / raw)
    is_estimated = result.raw.steps_are_estimated or result.normalized.steps_are_estimated
    factor = in_full(roughly(ratio, result.raw.steps_are_lower_bound) if is_estimated else ratio)
    if result.raw.steps_are_lower_bound:
        if raw < 2 * normalized:
            return _both_sides(result)
        sentence = _("Normalized, descent needs {normalized} instead of {raw}: over {factor} times faster.")
    elif factor == "1":
        sentence = _("Normalized, descent needs {normalized} against {raw}: no speed-up to speak of.")
    elif raw > normalized:
        sentence = _("Normalized, descent needs {normalized} instead of {raw}: {factor} times faster.")
    else:
        sentence = _("Normalized this way, descent needs {normalized} instead of {raw}: {factor} times slower.")
    return sentence.format(normalized=_steps(result.normalized), raw=_steps(result.raw), factor=factor)


def _mistake_sentence(mistaken: SideResult, rightly: SideResult) -> str:
    """Compares the mistake with the right scaler, because beating the raw inputs would not excuse it."""
    sentence = _(
        "Dividing by the variance is a mistake: condition number {kappa}, {steps}. "
        "With the standard deviation: {right_kappa}, {right_steps}."
    )
    own, right = mistaken.steps_to_converge, rightly.steps_to_converge
    is_surely_counted = not mistaken.steps_are_lower_bound and rightly.condition_number is not None
    if own is not None and is_surely_counted and (right is None or own <= right):
        sentence += " " + _("Here it does no harm, but only by luck: its result depends on the features' units.")
    return sentence.format(
        kappa=number(mistaken.condition_number),
        steps=_steps(mistaken),
        right_kappa=number(rightly.condition_number),
        right_steps=_steps(rightly),
    )


def _both_sides(result: NormalizationResult) -> str:
    return " ".join([_side_sentence(_("Raw"), result.raw), _side_sentence(_("Normalized"), result.normalized)])


def _side_sentence(name: str, side: SideResult) -> str:
    rate, limit = number(side.learning_rate), rounded_down(side.max_stable_rate)
    if side.learning_rate > side.max_stable_rate and (rate := number(side.learning_rate, digits=4)) == limit:
        rate, limit = told_apart(side.learning_rate, side.max_stable_rate)
    if side.steps_to_converge is not None:
        sentence = _("{side}: {steps} at a learning rate of {rate}.")
    elif side.status == "slow":
        sentence = _("{side}: at a learning rate of {rate} the cost goes from {first} to {last}.")
    elif side.learning_rate == side.max_stable_rate:
        sentence = _("{side}: descent never settles, because the rate {rate} is the limit itself.")
    elif side.status == "bouncing" and not _has_risen(side):
        sentence = _(
            "{side}: the cost is still falling, but descent will never settle, because the rate {rate} is above the "
            "limit {limit}."
        )
    elif side.status == "bouncing":
        sentence = _(
            "{side}: descent bounces round the optimum for ever, because the rate {rate} is above the limit {limit}."
        )
    elif _bounces_high(side):
        sentence = _(
            "{side}: the cost jumps up and bounces for ever, because the rate {rate} is above the limit {limit}."
        )
    elif _has_grown(side):
        sentence = _("{side}: descent diverges, because the rate {rate} is above the limit {limit}.")
    else:
        sentence = _(
            "{side}: the cost has not grown yet, but it will, because the rate {rate} is above the limit {limit}."
        )
    first, last = number(side.path.cost[0]), number(side.path.cost[-1])
    return sentence.format(side=name, steps=_steps(side), rate=rate, limit=limit, first=first, last=last)


def _scaler_remarks(query: NormalizationQuery, result: NormalizationResult) -> list[str]:
    kappa, standardized = result.normalized.condition_number, result.standardized_condition_number
    figures = {"kappa": number(kappa), "standardized": number(standardized)}
    if kappa is None:
        return [
            _("The bowl is a trough, with no lowest point along it: one feature is constant, or repeats the other.")
        ]
    if result.normalized.matrix is not None:
        return [
            _("Whitening gives a condition number of {kappa}; standardizing alone leaves {standardized}.").format(
                **figures
            )
        ]
    if (
        query.plane == "weights"
        and standardized is not None
        and standardized > 5
        and LOSSES[query.loss or ""].is_quadratic
    ):
        remark = _("The inputs are correlated, so the bowl stays {standardized}× steeper across. Try whitening.")
        return [remark.format(**figures)]
    return []


def _convergence_note(query: NormalizationQuery, result: NormalizationResult) -> Note:
    sentences, labels = [_both_sides(result)], {}
    if query.raw_rate == query.normalized_rate == "best":
        textbook = _("Each side runs at its textbook rate.")
        raced = _("Each side's rate won a short race among ten rates.")
        sentences.append(textbook if LOSSES[query.loss or ""].is_quadratic else raced)
    raw, normalized = result.raw.log10_finish_gap, result.normalized.log10_finish_gap
    if raw is not None and normalized is not None:
        labels = {"raw_finish": _("finish line, raw"), "normalized_finish": _("finish line, normalized")}
        if magnitude(raw) == magnitude(normalized):
            sentence = _("The finish line is a millionth of the gap at the start: {raw}.")
        else:
            sentence = _(
                "A side's finish line is a millionth of its own first gap: {raw} raw, {normalized} normalized."
            )
        sentences.append(sentence.format(raw=magnitude(raw), normalized=magnitude(normalized)))
    return Note(caption=" ".join(sentences), labels=labels)


def _moments(stage: Stage, feature_count: int) -> str:
    # After centring, what is left of the mean is rounding error.
    means = [0 if abs(mean) < 1e-9 * std else mean for mean, std in zip(stage.mean, stage.std, strict=True)]
    if feature_count == 1:
        return f"μ = {number(means[0])}   σ = {number(stage.std[0])}"
    return "\n".join(
        f"μ{i} = {number(mean)}   σ{i} = {number(std)}" for i, mean, std in zip("₁₂", means, stage.std, strict=True)
    )


def _data_note(query: NormalizationQuery, result: NormalizationResult) -> Note:
    x1, x2 = ("x₁", "x₂") if query.is_made_up else query.columns[:2]
    if query.has_one_feature:
        is_classes = LOSSES[query.loss or ""].needs_classes or query.target in query.data().table.words
        x2 = _("class of {name}").format(name=query.target) if is_classes else query.columns[2]
    titles = [_("1. Raw"), _("2. Mean subtracted"), _("3. Divided by σ")]
    if query.scaler != "standard":
        label = _(SCALER_LABELS[query.scaler])
        titles[1:] = [_("2. Shifted"), "3. " + (label if SCALERS[query.scaler].is_mistake else name_part(label))]
    labels = {"x1": x1, "x2": x2}
    for index, stage in enumerate(result.stages or []):
        labels |= {f"title{index}": titles[index], f"moments{index}": _moments(stage, result.feature_count)}
    sentences = [
        _("The {many} training rows (dots) set the shift ({shift}) and the scale ({scale}).").format(
            many=number(result.rows_train),
            shift="; ".join(map(number, result.normalized.shift[: result.feature_count])),
            scale="; ".join(map(number, result.normalized.scale[: result.feature_count])),
        )
    ]
    if (
        result.test
        and query.test_scaling == "own"
        and result.test.by_own_statistics != result.test.by_training_statistics
    ):
        sentences.append(_("The test rows (crosses) are scaled by their own statistics, and land in the wrong place."))
    elif result.test:
        sentences.append(_("The test rows (crosses) are scaled by those same numbers."))
    if query.has_one_feature:
        sentences.append(_("The target, on the vertical axis, is not scaled."))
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
