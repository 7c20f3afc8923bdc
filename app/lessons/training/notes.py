"""Puts the results of a training race into words."""

from app.core.labels import ACTIVATION_LABELS, INITIALIZER_LABELS, SCALER_LABELS, formula_part, name_part
from app.core.language import N_, _, ngettext
from app.core.notation import magnitude, number, percent
from app.core.result import Note
from app.lessons.shared.colours import colour_labels
from app.lessons.training.query import TrainingQuery
from app.lessons.training.result import DivergedAt, RunResult, TrainingResult
from app.tables.source import dropped_sentence
from engine.scalers import SCALERS
from engine.training import is_still_learning

_LABELS = {"init": INITIALIZER_LABELS, "scaler": SCALER_LABELS, "activation": ACTIVATION_LABELS}
_OUTCOMES = {
    "running": N_("{name}: {accuracy} test accuracy at step {step}."),
    "trained": N_("{name}: trained, with {accuracy} test accuracy at step {step}."),
    "stalled": N_("{name}: stalled, with {accuracy} test accuracy at step {step}."),
    "slow": N_("{name}: still learning, but with only {accuracy} test accuracy at step {step}."),
}
# Guessing costs ln(classes), which is 3 at most. A start far above that is the fault of the weights or the inputs.
HIGH_STARTING_COST = 30
# A shorter run gets no verdict of failure, since its curve cannot show whether it would learn.
FEWEST_STEPS_TO_STALL = 30


def notes(query: TrainingQuery, result: TrainingResult) -> dict[str, Note]:
    runs: list[RunResult] = [result, *result.rivals]
    # Each rival is named after the setting that it changes. The first run is named after its own values of those
    # settings.
    changes = query.changes()[1:]
    first = {kind: getattr(result, kind) for change in changes for kind in change} or {"init": result.init}
    names = [", ".join(_name(kind, value) for kind, value in each.items()) for each in (first, *changes)]
    labels = {f"run{index}": name for index, name in enumerate(names)}
    labels |= colour_labels([each.get("init") or next(iter(each.values())) for each in (first, *changes)])
    named = list(zip(names, runs, strict=True))
    facts = {f"facts{index}": _score(run) for index, run in enumerate(runs)}
    axes = dict(zip(("x1", "x2"), query.features(), strict=False))
    classes = {f"class{index}": name for index, name in enumerate(result.classes)}
    return {
        "race": Note(
            caption=" ".join(_outcome(query, name, run, result.progress == 1) for name, run in named), labels=labels
        ),
        "gradients": Note(caption=" ".join(_flow(name, run) for name, run in named), labels=labels),
        "decisions": Note(caption=_decisions(query, result), labels=labels | facts | axes | classes),
    }


def _name(kind: str, value: str) -> str:
    """A mistake's label is "Mistake: formula", and the formula is what tells it apart."""
    label = _(_LABELS[kind][value])
    return formula_part(label) if kind == "scaler" and SCALERS[value].is_mistake else name_part(label)


def _score(run: RunResult) -> str:
    return _("diverged") if run.diverged_at else _("{accuracy} correct").format(accuracy=percent(run.test_accuracy))


def _outcome(query: TrainingQuery, name: str, run: RunResult, is_over: bool) -> str:
    if at := run.diverged_at:
        return f"{_divergence(query, name, run, at)} {_advice(run, at, is_over)}".strip()
    if run.learning_rate is None:
        return _("{name}: trying rates…").format(name=name)
    status: str = run.status
    if status == "stalled" and query.steps < FEWEST_STEPS_TO_STALL:
        status = "running"
    elif status == "stalled" and is_still_learning(run.curves.cost):
        status = "slow"
    outcome = _(_OUTCOMES[status]).format(
        name=name, accuracy=percent(run.test_accuracy), step=number(run.curves.step[-1])
    )
    if query.learning_rate == "best":
        return outcome + " " + _("The best of its trial rates is {rate}.").format(rate=number(run.learning_rate))
    return outcome


def _divergence(query: TrainingQuery, name: str, run: RunResult, at: DivergedAt) -> str:
    figures = {"name": name, "step": number(at.step), "layer": at.layer}
    if at.is_overflow:
        return _("{name}: diverged at step {step}, when layer {layer} overflowed.").format(**figures)
    if run.curves.step[-1:] != [query.steps]:  # the run was cut short, and its curve ends before the rise
        return _("{name}: diverged at step {step}, with the largest gradient in layer {layer}.").format(**figures)
    sentence = _("{name}: diverged at step {step}. Its cost rose from {first} to as much as {highest}.")
    return sentence.format(first=number(run.curves.cost[0]), highest=number(max(run.curves.cost)), **figures)


def _advice(run: RunResult, at: DivergedAt, is_over: bool) -> str:
    if at.step == 0:
        return _("That is before any update, so no learning rate can help: its weights or its inputs are too large.")
    if run.suggested_rate:
        return _("At a learning rate of {rate} it trains.").format(rate=number(run.suggested_rate))
    if not is_over:
        return _("Lower rates will be tried…")
    if run.curves.cost[0] < HIGH_STARTING_COST:
        return _("No lower rate that trains was found.")
    sentence = _("Its cost was {cost} before any update, so its weights or its inputs are too large.")
    return sentence.format(cost=number(run.curves.cost[0]))


def _flow(name: str, run: RunResult) -> str:
    sizes = [point[0] for point in run.curves.gradient_log10_rms]
    if not sizes:
        return _("{name}: the first pass overflowed, so there is no gradient to show.").format(name=name)
    if len(sizes) == 1:
        sentence = _("{name}: the first layer's gradient starts at {first}.")
    elif all(size is None for size in sizes):
        sentence = _("{name}: no gradient reaches the first layer.")
    else:
        sentence = _("{name}: the first layer's gradient is {first} at the start and {last} at step {step}.")
    first, last = ("0" if size is None else magnitude(size, 2) for size in (sizes[0], sizes[-1]))
    return sentence.format(name=name, first=first, last=last, step=number(run.curves.step[-1]))


def _decisions(query: TrainingQuery, result: TrainingResult) -> str:
    if result.plane:
        caption = _("Colour is the class that the network predicts; the marks are test rows.")
    else:
        caption = _("Test rows by true and predicted class: a good network fills only the diagonal.")
    rows = ngettext(
        "Predicting “{target}” from {features} feature. Rows: {train} for training, {test} for testing.",
        "Predicting “{target}” from {features} features. Rows: {train} for training, {test} for testing.",
        result.widths[0],
    ).format(
        target=query.target, features=result.widths[0], train=number(result.rows_train), test=number(result.rows_test)
    )
    sentences = [caption, rows]
    if result.rows_train + result.rows_test + result.rows_dropped < len(query.data().table):
        sentences.append(_("They are a random sample of the table."))
    if result.rows_dropped:
        sentences.append(dropped_sentence(result.rows_dropped))
    return " ".join(sentences)
