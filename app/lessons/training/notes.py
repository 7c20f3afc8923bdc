"""Puts the results of a training race into words."""

import math
from collections.abc import Mapping
from dataclasses import replace

from app.core.controls import Value
from app.core.labels import OPTIMIZER_LABELS
from app.core.language import N_, _, ngettext
from app.core.notation import magnitude, number, percent, step_count
from app.core.result import Note
from app.lessons.shared.colours import colour_labels
from app.lessons.shared.picture_notes import drawn_subject
from app.lessons.shared.subjects import data_subject, joined, layers_subject
from app.lessons.training.query import TrainingQuery, changes_name
from app.lessons.training.result import DivergedAt, RateSweep, RunResult, TrainingResult
from app.tables.source import dropped_sentence
from engine.training import is_still_learning

_USUAL = TrainingQuery()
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


class Narrator:
    """Writes the notes of every frame of a race. What depends only on the query is worded once."""

    def __init__(self, query: TrainingQuery) -> None:
        self.names = run_names(query)
        self._query, self._own_queries, self._subject = query, query.runs(), _subject(query)
        self._twins = _twins(query, _("{name}: that changes nothing here, so it is the first run over again."))
        colours = colour_labels([str(each.get("init") or next(iter(each.values()))) for each in _differences(query)])
        self._labels = {f"run{index}": name for index, name in enumerate(self.names)} | colours

    def notes(self, result: TrainingResult) -> dict[str, Note]:
        runs: list[RunResult] = [result, *result.rivals]
        named = list(zip(self.names, runs, strict=True))
        outcomes = [
            _outcome(query, name, run, result.progress == 1)
            for query, (name, run) in zip(self._own_queries, named, strict=True)
        ]
        made = {
            "race": self._note([*outcomes, *self._twins], has_run_panels=False),
            "network": self._note([_inside(*each) for each in named], has_run_panels=False),
            "gradients": self._note([_flow(*each) for each in named], has_run_panels=True),
            "updates": self._note([_updates(*each) for each in named], has_run_panels=True),
            "decisions": self._decisions_note(result, runs),
        }
        if picture := next((run.network for run in runs if run.network), None):
            made["network"].subject = joined(self._subject, drawn_subject(picture))
        if result.rates:
            made["rates"] = _rates_note(self._query, result.rates, self._labels)
        return made

    def _note(self, sentences: list[str], has_run_panels: bool) -> Note:
        alone = sentences if has_run_panels else []
        return Note(caption=" ".join(sentences), panel_captions=alone, subject=self._subject, labels=self._labels)

    def _decisions_note(self, result: TrainingResult, runs: list[RunResult]) -> Note:
        facts = {f"facts{index}": _score(run) for index, run in enumerate(runs)}
        axes = dict(zip(("x1", "x2"), self._query.features(), strict=False))
        classes = {f"class{index}": name for index, name in enumerate(result.classes)}
        caption, labels = _decisions(self._query, result), self._labels | facts | axes | classes
        return Note(caption=caption, panel_captions=[caption] * len(runs), subject=self._subject, labels=labels)


def run_names(query: TrainingQuery) -> list[str]:
    return [changes_name(each) for each in _differences(query)]


def _differences(query: TrainingQuery) -> list[Mapping[str, Value | None]]:
    """For each rival, the settings that it changes. For the first run, its own values of those settings."""
    changes = [
        {name: value for name, value in change.items() if value != getattr(query, name)} or change
        for change in query.changes()[1:]
    ]
    # A typed list of widths takes the place of the depth and the width.
    names = [
        "widths" if query.is_typed and name in ("depth", "width") else name for change in changes for name in change
    ]
    return [{name: getattr(query, name) for name in names} or {"init": query.init}, *changes]


def _twins(query: TrainingQuery, sentence: str, **overridden: int) -> list[str]:
    """Names each rival that is the first run over again, once the overridden settings are made equal."""
    first, *rivals = ((run.scaler, run.model_copy(update=overridden).essence()) for run in query.runs())
    return [
        sentence.format(name=name) for name, rival in zip(run_names(query)[1:], rivals, strict=True) if rival == first
    ]


def _subject(query: TrainingQuery, names_rate: bool = True) -> str:
    """Describes what the runs share. The rest is in their names."""
    changed, hidden = {name for change in query.changes() for name in change}, query.recipe().hidden
    rate = _("best learning rate")
    if not isinstance(query.learning_rate, str):
        rate = _("learning rate {rate}").format(rate=number(query.learning_rate))
    layers = layers_subject(hidden, names_activation="activation" not in changed)
    if any(
        replace(run.recipe().hidden, activation=hidden.activation, initializer=hidden.initializer) != hidden
        for run in query.runs()
    ):
        layers = _("first run: {network}").format(network=layers)
    extras = [
        name
        for name in ("clip", "warmup", "schedule")
        if name not in changed and getattr(query, name) != getattr(_USUAL, name)
    ]
    return joined(
        data_subject(query.dataset),
        layers,
        "" if "optimizer" in changed else _(OPTIMIZER_LABELS[query.optimizer]),
        rate if names_rate and "learning_rate" not in changed else "",
        *(changes_name({name: getattr(query, name)}) for name in extras),
    )


def _rates_note(query: TrainingQuery, sweep: RateSweep, labels: dict[str, str]) -> Note:
    """Every run tries every rate here, so a run's own rate is left out of its name where that leaves a name."""
    differences = _differences(query)
    same = _("{name}: every run gets the same rates and steps here, so its curve covers the first run's.")
    twins = _twins(query, same, learning_rate=1, steps=1)
    names = [changes_name({key: each[key] for key in each if key != "learning_rate"} or each) for each in differences]
    return Note(
        caption=" ".join(
            [*(_usable_range(name, sweep, costs) for name, costs in zip(names, sweep.costs, strict=True)), *twins]
        ),
        subject=_subject(query, names_rate=False),
        labels={
            **labels,
            **{f"run{index}": name for index, name in enumerate(names)},
            "after": _("cost after {steps}").format(steps=step_count(sweep.steps)),
        },
    )


def _usable_range(name: str, sweep: RateSweep, costs: list[float | None]) -> str:
    if len(costs) < len(sweep.learning_rates):
        return _("{name}: trying rates…").format(name=name)
    usable = [
        rate
        for rate, cost in zip(sweep.learning_rates, costs, strict=True)
        if cost is not None and cost < sweep.usable_below
    ]
    if not usable:
        return _("{name}: no rate gets below the dotted line in {steps}.").format(
            name=name, steps=step_count(sweep.steps)
        )
    if len(usable) == 1:
        return _("{name}: only the rate {rate} is usable.").format(name=name, rate=number(usable[0]))
    sentence = _("{name}: {count} of the rates are usable, from {low} to {high}.")
    return sentence.format(name=name, count=len(usable), low=number(usable[0]), high=number(usable[-1]))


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
    # The control counts only the hidden layers, so the number after them needs a word.
    aside = " " + _("It is the output layer.") if at.layer == len(run.widths) - 1 else ""
    if at.is_overflow:
        return _("{name}: diverged at step {step}, when layer {layer} overflowed.").format(**figures) + aside
    if run.curves.step[-1:] != [query.steps]:  # The run was cut short, and its curve ends before the rise.
        sentence = _("{name}: diverged at step {step}, with the largest gradient in layer {layer}.")
        return sentence.format(**figures) + aside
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
    return sentence.format(name=name, first=_size(sizes[0]), last=_size(sizes[-1]), step=number(run.curves.step[-1]))


def _size(log10_size: float | None) -> str:
    return "0" if log10_size is None else magnitude(log10_size, 2)


def _inside(name: str, run: RunResult) -> str:
    if run.network is None:
        return _("{name}: its numbers overflowed, so there is no picture.").format(name=name)
    if at := run.diverged_at:
        sentence = _("{name}: diverged at step {end}. This is the network at step {step}.")
        return sentence.format(name=name, end=number(at.step), step=number(run.curves.step[-1]))
    sentence = _("{name}, step {step}: the signal is {signal} at the output, and the gradient {gradient} at the input.")
    signal, gradient = _size(run.network.activation_log10_rms[-1]), _size(run.network.gradient_log10_rms[0])
    return sentence.format(name=name, step=number(run.curves.step[-1]), signal=signal, gradient=gradient)


def _updates(name: str, run: RunResult) -> str:
    if at := run.diverged_at:
        return _("{name}: diverged at step {step}, where the cross is.").format(name=name, step=number(at.step))
    if not run.curves.update_log10_share:
        return _("{name}: no update has been made yet.").format(name=name)
    shares = sorted(-math.inf if share is None else share for share in run.curves.update_log10_share[-1])
    if shares[-1] == -math.inf:
        sentence = _("{name}: step {step} changed no weight at all.")
    else:
        sentence = _("{name}: step {step} changed each layer's weights by {least} to {most} of their size.")
    return sentence.format(name=name, step=number(run.curves.step[-1]), least=_size(shares[0]), most=_size(shares[-1]))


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
