"""Puts the blocks lesson's results into words."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from app.core.labels import ACTIVATION_LABELS, INITIALIZER_LABELS, NORM_LABELS
from app.core.language import N_, _, ngettext
from app.core.notation import layer_count, magnitude, mathml, multiple, number, percent, step_count
from app.core.result import Link, Note
from app.lessons.blocks.query import DESIGN_LABELS, BlocksQuery
from app.lessons.blocks.result import Block, BlocksResult, Progress, Terrain
from app.lessons.shared.design_notes import block_formula, design_caveats
from app.lessons.shared.recipes import block_recipe
from app.lessons.shared.subjects import (
    data_subject,
    joined,
    layers_subject,
    stack_subject,
    trials_subject,
)
from app.lessons.shared.verdicts import Fate
from app.lessons.training.query import TrainingQuery
from engine.blocks import PLAIN
from engine.network import Network

# The keys are those of `Fate.kinds`. The second form is for both signals at once.
_FATES = {
    "stable": (N_("stays in range"), N_("stay in range")),
    "vanishing": (N_("vanishes"), N_("vanish")),
    "exploding": (N_("explodes"), N_("explode")),
    "saturated": (N_("saturates"), ""),
    "dead": (N_("dies"), N_("die")),
    "lost": (N_("loses the input"), ""),
    "level": (N_("levels off"), N_("level off")),
    "gentle": (N_("grows slowly"), N_("grow slowly")),
}
# Two examples look almost the same once their cosine is above this.
ALIKE = 0.9
# A size has hardly moved if it stays within this factor.
HARDLY = 2
# A small error grows as the gradient does, and float32 has only about this many digits to lose.
CHAOTIC_DECADES = 7


def _name(block: Block) -> str:
    return _(DESIGN_LABELS[block.name]) if block.name in DESIGN_LABELS else _("Your block")


def _listed(items: Iterable[str]) -> str:
    return ", ".join(items)


def _labels(query: BlocksQuery, blocks: Sequence[Block], **facts: Sequence[str]) -> dict[str, str]:
    """The words of each design's panel: its name, its diagram's activation, and the given facts."""
    labels = {"activation": _(ACTIVATION_LABELS[query.activation])}
    labels |= {f"norm_{block.norm}": _(NORM_LABELS[block.norm]) for block in blocks}
    for kind, texts in {"name": [_name(block) for block in blocks], **facts}.items():
        labels |= {f"{kind}{index}": text for index, text in enumerate(texts)}
    return labels


def measured_notes(
    query: BlocksQuery, result: BlocksResult, fates: list[Fate], figures: Collection[str]
) -> dict[str, Note]:
    chosen, has_table = query.network(query.init, query.weight_scale), query.dataset != "gaussian"
    caveats = design_caveats(query.networks(), query.batch, has_table)
    subject = joined(stack_subject(query, replace(chosen, design=PLAIN)), _("batch {count}").format(count=query.batch))
    made = {}
    if "flow" in figures:
        made["flow"] = _flow_note(query, result, fates)
    if "similarity" in figures:
        made["similarity"] = _similarity_note(query, result)
    if "scale" in figures:
        made["scale"] = _scale_note(query, result)
    for name, note in made.items():
        is_unforeseen = name == "similarity" and has_table
        note.caption = " ".join(
            [note.caption, *([_("The theory does not cover a table.")] if is_unforeseen else caveats)]
        )
        note.subject = subject if name == "scale" else joined(subject, trials_subject(query))
    return made


def with_recipe(note: Note, network: Network) -> Note:
    """Adds the block's formula and its PyTorch lines to the note of its picture."""
    code = block_recipe(network)
    return note.model_copy(
        update={"formula": mathml(block_formula(network.design)), "code": code and {"PyTorch": code}}
    )


def _flow_note(query: BlocksQuery, result: BlocksResult, fates: list[Fate]) -> Note:
    alike: dict[tuple[str, str], list[str]] = {}
    for design, fate in zip(result.designs, fates, strict=True):
        alike.setdefault(fate.kinds(), []).append(_name(design))
    return Note(
        caption=" ".join(_fate_sentence(_listed(names), *kinds) for kinds, names in alike.items()),
        panel_captions=[" ".join(fate.sentences()) for fate in fates],
        labels=_labels(
            query,
            result.designs,
            forward=[_("signal {total}").format(total=multiple(fate.forward.log10_total)) for fate in fates],
            backward=[_("gradient {total}").format(total=multiple(fate.backward.log10_total)) for fate in fates],
        ),
    )


def _fate_sentence(names: str, forward: str, backward: str) -> str:
    if forward == backward:
        return _("{names}: the signal and the gradient {both}.").format(names=names, both=_(_FATES[forward][1]))
    sentence = _("{names}: the signal {forward}, and the gradient {backward}.")
    return sentence.format(names=names, forward=_(_FATES[forward][0]), backward=_(_FATES[backward][0]))


def _similarity_note(query: BlocksQuery, result: BlocksResult) -> Note:
    ends = [round(design.similarity.median[-1], 2) for design in result.designs if design.similarity]
    if not ends:
        return Note(caption=_("A batch of one has no two examples to compare."), labels=_labels(query, result.designs))
    cosines = [f"{end + 0:.2f}".replace("-", "−") for end in ends]
    sentences = {
        True: _("At the last layer, two different inputs look almost the same in: {designs}."),
        False: _("They can still be told apart in: {designs}.")
        if max(ends) > ALIKE
        else _("At the last layer, two different inputs can still be told apart in: {designs}."),
    }
    named = [
        (f"{_name(design)} ({cosine})", end > ALIKE)
        for design, cosine, end in zip(result.designs, cosines, ends, strict=True)
    ]
    groups = {is_alike: [text for text, kind in named if kind == is_alike] for is_alike in sentences}
    alone = _("At the last layer, the cosine between two different inputs is {cosine}.")
    return Note(
        caption=" ".join(
            sentences[is_alike].format(designs=_listed(texts)) for is_alike, texts in groups.items() if texts
        ),
        panel_captions=[alone.format(cosine=cosine) for cosine in cosines],
        labels=_labels(
            query, result.designs, facts=[_("ends at {cosine}").format(cosine=cosine) for cosine in cosines]
        ),
    )


def _rise(sizes: list[float | None]) -> float | None:
    """log10 of what the largest scale does to a size. None if the size is zero."""
    middle, last = sizes[len(sizes) // 2], sizes[-1]
    return None if middle is None or last is None else last - middle


def _scale_note(query: BlocksQuery, result: BlocksResult) -> Note:
    factors, remarks, alone = [], [], []
    for name, norm, sweep in ((_name(each), each.norm, each.scale) for each in result.designs if each.scale):
        signal, gradient, step = map(_rise, (sweep.signal, sweep.gradient, sweep.step))
        factors += [] if signal is None else [f"{magnitude(signal, 2)} ({name})"]
        if signal is None or gradient is None or step is None:
            remark = _("{name}: a curve is missing, because its size is exactly zero.").format(name=name)
            alone.append(remark)
            remarks.append(remark)
            continue
        sentence = _(
            "Weights four times as large multiply the signal by {signal}, the gradient by {gradient}, and a step's "
            "share of the weights by {step}."
        )
        alone.append(
            sentence.format(signal=magnitude(signal, 2), gradient=magnitude(gradient, 2), step=magnitude(step, 2))
        )
        if norm != "none" and max(abs(signal), abs(gradient)) < math.log10(HARDLY) < -step - math.log10(HARDLY):
            sentence = _(
                "{name}: neither end moves much, but the step shrinks to 1/{divisor}, like a lower learning rate."
            )
            remarks.append(sentence.format(name=name, divisor=magnitude(-step, 2)))
        elif norm != "none" and (sweep.gradient[-1] or 0) - (sweep.signal[-1] or 0) > CHAOTIC_DECADES:
            remarks.append(
                _("{name}: rounding errors explode along with the gradient, so its curves are erratic.").format(
                    name=name
                )
            )
    first = _("Weights four times as large multiply the output by {designs}.").format(designs=_listed(factors))
    caption = " ".join([first, *remarks] if factors else remarks)
    return Note(caption=caption, panel_captions=alone, labels=_labels(query, result.designs))


def _training_subject(racer: TrainingQuery) -> str:
    return joined(
        data_subject(racer.dataset),
        layers_subject(replace(racer.recipe().hidden, design=PLAIN)),
        _(INITIALIZER_LABELS[racer.init]),
        _("batch {count}").format(count=racer.batch),
        _("learning rate {rate}").format(rate=number(racer.recipe().rate)),
    )


def _cut_down(racer: TrainingQuery, widths: Sequence[int]) -> list[str]:
    if list(racer.layer_widths()[1:]) == list(widths):
        return []
    sentence = _("The networks that are trained here have {layers} of {width} units.")
    return [sentence.format(layers=layer_count(racer.depth), width=racer.width)]


def _score(run: Progress) -> str:
    if run.diverged_at_step is not None:
        return _("diverged at step {step}").format(step=number(run.diverged_at_step))
    return _("{accuracy} correct").format(accuracy=percent(run.test_accuracy[-1]))


def race_note(query: BlocksQuery, racer: TrainingQuery, result: BlocksResult) -> Note:
    runs = [(_name(design), design.race) for design in result.designs if design.race]
    alive = [(name, run) for name, run in runs if run.diverged_at_step is None]
    sentences = []
    if alive:
        ranked = sorted(alive, key=lambda pair: -pair[1].test_accuracy[-1])
        scores = _listed(f"{name} {percent(run.test_accuracy[-1])}" for name, run in ranked)
        sentence = _("Test accuracy after {steps}: {designs}.")
        sentences.append(sentence.format(steps=step_count(alive[0][1].step[-1]), designs=scores))
    if diverged := [name for name, run in runs if run.diverged_at_step is not None]:
        sentences.append(_("Diverged: {designs}.").format(designs=_listed(diverged)))
    chosen = racer.model_copy(update=query.switches()._asdict()).model_dump(exclude_defaults=True, exclude={"target"})
    return Note(
        caption=" ".join([*sentences, *_cut_down(racer, result.widths[1:])]),
        panel_captions=[f"{name}: {_score(run)}." for name, run in runs],
        subject=_training_subject(racer),
        labels=_labels(query, result.designs, facts=[_score(run) for _name, run in runs]),
        links=[Link(label=_("Watch the chosen block train, layer by layer"), href=query.link("training", chosen))],
    )


def _terrain_facts(terrain: Terrain) -> str:
    heights = [height for row in terrain.log10_cost or [] for height in row if height is not None]
    if not heights:
        return _("diverged at step {step}").format(step=number(terrain.step))
    dips = ngettext("{count} dip", "{count} dips", len(terrain.dips)).format(count=len(terrain.dips))
    return _("{dips}, cost from {low} to {high}").format(
        dips=dips, low=magnitude(min(heights), 2), high=magnitude(max(heights), 2)
    )


def landscape_note(query: BlocksQuery, racer: TrainingQuery, result: BlocksResult, is_done: bool) -> Note:
    terrains, names = result.landscape or [], [_("Without skips"), _("With skips")]
    facts = [_terrain_facts(terrain) for terrain in terrains]
    alone = [f"{name}: {text}." for name, text in zip(names, facts, strict=True)]
    if any(terrain.log10_cost and not terrain.step for terrain in terrains):
        state = _("This is a rough look at the untrained networks, while they train…")
    else:
        state = (
            _("A dip is a point that is lower than all its neighbours on the grid.")
            if is_done
            else _("Filling in the grid…")
        )
    trained_for = _("trained for {steps}").format(steps=step_count(query.steps))
    return Note(
        caption=" ".join([*alone, state]),
        panel_captions=[f"{sentence} {state}" for sentence in alone],
        subject=joined(_(NORM_LABELS[query.switches().norm]), _training_subject(racer), trained_for),
        labels=_labels(query, terrains, name=names, facts=facts),
    )
