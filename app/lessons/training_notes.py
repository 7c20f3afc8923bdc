"""A training race in words."""

from app.labels import ACTIVATION_LABELS, INITIALIZER_LABELS, SCALER_LABELS, name_part
from app.language import _
from app.lesson import Note
from app.lessons.training_model import DivergedAt, RunResult, TrainingQuery, TrainingResult
from app.notation import magnitude, number, percent
from app.sources import dropped_sentence

_LABELS = {"init": INITIALIZER_LABELS, "scaler": SCALER_LABELS, "activation": ACTIVATION_LABELS}


def notes(query: TrainingQuery, result: TrainingResult) -> dict[str, Note]:
    runs: list[RunResult] = [result, *result.rivals]
    differing = list(dict.fromkeys(kind for change in query.changes() for kind in change)) or ["init"]
    names = [", ".join(_name(_(_LABELS[kind][getattr(run, kind)])) for kind in differing) for run in runs]
    labels = {f"run{index}": name for index, name in enumerate(names)}
    named = list(zip(names, runs, strict=True))
    facts = {
        f"facts{index}": _("{accuracy} correct").format(accuracy=percent(run.test_accuracy))
        for index, run in enumerate(runs)
    }
    axes = dict(zip(("x1", "x2"), query.features(), strict=False))
    classes = {f"class{index}": name for index, name in enumerate(result.classes)}
    return {
        "race": Note(caption=" ".join(f"{name}: {_outcome(query, run)}" for name, run in named), labels=labels),
        "gradients": Note(caption=" ".join(f"{name}: {_flow(run)}" for name, run in named), labels=labels),
        "decisions": Note(caption=_decisions(query, result), labels=labels | facts | axes | classes),
    }


def _name(label: str) -> str:
    """A mistake's label is "Mistake: formula", and the formula is what tells it apart."""
    return label if label == _(SCALER_LABELS["variance"]) else name_part(label)


def _outcome(query: TrainingQuery, run: RunResult) -> str:
    if run.diverged_at:
        return _divergence(run.diverged_at, run.learning_rate)
    if run.learning_rate is None:
        return _("trying rates…")
    sentence = {
        "running": _("{accuracy} test accuracy at step {step}{rate}."),
        "trained": _("trained, with {accuracy} test accuracy after {step} steps{rate}."),
        "stalled": _("stalled, at {accuracy} test accuracy after {step} steps{rate}."),
    }[run.status]
    rate = f" (η = {number(run.learning_rate)})" if query.learning_rate == "best" else ""
    return sentence.format(accuracy=percent(run.test_accuracy), step=number(run.curves.step[-1]), rate=rate)


def _divergence(at: DivergedAt, rate: float | None) -> str:
    if at.is_overflow:
        sentence = _("diverged at step {step}, when layer {layer} overflowed.")
    else:
        sentence = _("diverged at step {step}, with the largest gradient in layer {layer}.")
    if at.step == 0 or rate is None:
        advice = _("That is before any update, so try smaller weights or fewer layers.")
    else:
        advice = _("Try a rate below {rate}, smaller weights or normalized inputs.").format(rate=number(rate / 3, 1))
    return f"{sentence.format(step=number(at.step), layer=at.layer)} {advice}"


def _flow(run: RunResult) -> str:
    points = run.curves.gradient_log10_rms
    if not points:
        return _("no gradient could be computed.")
    first, last = ("0" if point[0] is None else magnitude(point[0], 2) for point in (points[0], points[-1]))
    sentence = _("the first layer's gradient is {first} at the start and {last} at step {step}.")
    return sentence.format(first=first, last=last, step=number(run.curves.step[-1]))


def _decisions(query: TrainingQuery, result: TrainingResult) -> str:
    if result.plane:
        caption = _("Colour is the class that the network predicts; the marks are test rows.")
    else:
        caption = _("Test rows by true and predicted class: a good network fills only the diagonal.")
    rows = _("Predicting “{target}” from {features} features, on {train} training and {test} test rows.").format(
        target=query.target, features=result.widths[0], train=number(result.rows_train), test=number(result.rows_test)
    )
    sentences = [caption, rows]
    if result.rows_train + result.rows_test + result.rows_dropped < len(query.data().table):
        sentences.append(_("They are a random sample of the table."))
    if result.rows_dropped:
        sentences.append(dropped_sentence(result.rows_dropped))
    return " ".join(sentences)
