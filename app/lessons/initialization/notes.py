"""The initialization lesson's results in words."""

import math
from functools import lru_cache

import numpy as np

from app.core.labels import ACTIVATION_LABELS, INITIALIZER_LABELS, formula_part, name_part
from app.core.language import _, ngettext
from app.core.notation import layer_count, multiple, number, percent
from app.core.result import Note
from app.lessons.initialization.query import JACOBIAN_WIDTH, InitializationQuery
from app.lessons.initialization.result import (
    ChaosMap,
    FiniteWidth,
    GrowthMap,
    InitializationResult,
    Neuron,
    Scheme,
    Spectrum,
)
from app.lessons.shared.colours import colour_labels
from app.lessons.shared.curves import theory_caveats
from app.lessons.shared.links import link_to_training
from app.lessons.shared.recipes import recipes
from app.lessons.shared.subjects import data_subject, joined, layers_subject, trials_subject
from app.lessons.shared.verdicts import Fate
from engine.arrays import Array

# With fewer weights than this, their mean can exceed their standard deviation by chance.
FEWEST_WEIGHTS = 16


def notes(query: InitializationQuery, result: InitializationResult, fates: list[Fate]) -> dict[str, Note]:
    made = {
        "schemes": _schemes_note(query, result.schemes, fates) if result.schemes else None,
        "neuron": _neuron_note(query, result.neuron) if result.neuron else None,
        "growth_map": _growth_note(query, result.growth_map) if result.growth_map else None,
        "chaos_map": _chaos_note(result.chaos_map) if result.chaos_map else None,
        "finite_width": _finite_width_note(query, result.finite_width) if result.finite_width else None,
        "jacobian": _jacobian_note(query, result.jacobian) if result.jacobian else None,
        "frameworks": _frameworks_note(query, result.widths) if result.weights else None,
    }
    return {figure: note for figure, note in made.items() if note}


def _label(init: str) -> str:
    return _(INITIALIZER_LABELS[init])


def _schemes_note(query: InitializationQuery, schemes: list[Scheme], fates: list[Fate]) -> Note:
    table = [[_("Scheme"), _("Formula"), _("Std of W[1]"), _("Forward"), _("Backward")]]
    table += [
        [
            name_part(_label(scheme.init)),
            formula_part(_label(scheme.init)),
            number(scheme.weight_std),
            *fate.summaries(),
        ]
        for scheme, fate in zip(schemes, fates, strict=True)
    ]
    chosen, fate = next(pair for pair in zip(schemes, fates, strict=True) if pair[0].init == query.init)
    return Note(
        caption=" ".join([f"{name_part(_label(chosen.init))}:", *_diagnosis(chosen, fate), *theory_caveats(chosen)]),
        labels={scheme.init: name_part(_label(scheme.init)) for scheme in schemes}
        | colour_labels([scheme.init for scheme in schemes]),
        subject=joined(layers_subject(fate.network), data_subject(query.dataset), trials_subject(query)),
        table=table,
        links=[link_to_training(query, fate.network)],
    )


def _diagnosis(scheme: Scheme, fate: Fate) -> list[str]:
    """Explains what goes wrong from the measured weights and signals, and never from the scheme's name."""
    widths = fate.network.widths
    if scheme.weight_std == 0 and scheme.weight_mean == 0:
        return [_("Every weight is zero, so no gradient passes back through any layer.")]
    sentences = fate.sentences()
    if scheme.weight_mean > scheme.weight_std and widths[0] * widths[1] >= FEWEST_WEIGHTS:
        if scheme.distinct_units == 1 < widths[-1]:
            sentence = _("All {width} units of the last layer compute the same value, so it is worth one unit.")
            sentences.insert(0, sentence.format(width=number(widths[-1])))
        elif fate.forward.verdict == "exploding":
            sentence = _("The weights have mean {mean}, so their terms add up instead of cancelling.")
            sentences.insert(0, sentence.format(mean=number(scheme.weight_mean)))
    return sentences


def _neuron_note(query: InitializationQuery, neuron: Neuron) -> Note:
    unit, lecun, he = neuron.cases
    caption = ngettext(
        "With {n} input, weights of variance 1 give a typical sum of {unit}. Variance 1/n gives {lecun}, and 2/n "
        "gives {he}.",
        "With {n} inputs, weights of variance 1 give a typical sum of {unit}. Variance 1/n gives {lecun}, and 2/n "
        "gives {he}.",
        query.fan_in,
    )
    n = number(query.fan_in)
    sentences = [caption.format(n=n, unit=number(unit.std, 2), lecun=number(lecun.std, 2), he=number(he.std, 2))]
    if not 0.67 < lecun.predicted_std < 1.5:
        sentence = _(
            "The inputs' mean square is {square}, not 1, so even 1/n misses: the rule assumes normalized inputs."
        )
        sentences.append(sentence.format(square=number(lecun.predicted_std**2)))
    activation = _(ACTIVATION_LABELS[query.neuron_activation])
    labels = {"g": _("line: output of {activation}").format(activation=activation)}
    labels |= colour_labels(["unit_normal", "lecun_normal", "he_normal"])
    alone = []
    for index, (case, variance) in enumerate(zip(neuron.cases, ("1", "1/n", "2/n"), strict=True)):
        facts = _("typical sum {std} (theory {theory})").format(
            std=number(case.std, 2), theory=number(case.predicted_std, 2)
        )
        if neuron.flat_beyond:
            facts += "\n" + _("{share} land where it is flat").format(share=percent(case.saturated_share))
        title = _("Weights of variance {variance}").format(variance=variance)
        labels |= {f"title{index}": title, f"facts{index}": facts}
        sentence = _("With weights of variance {variance}, the sum has a typical size of {size}.")
        alone.append(sentence.format(variance=variance, size=number(case.std, 2)))
    subject = _("One neuron with n = {n} random inputs · bars: its sum, over many draws · line: {activation}")
    return Note(
        caption=" ".join(sentences),
        panel_captions=alone,
        subject=subject.format(n=n, activation=activation),
        labels=labels,
    )


def _safe_band(growth_map: GrowthMap, depth: int) -> str:
    """Says which variance multipliers are stable at this depth."""
    growths = growth_map.log10_growth[growth_map.depths.index(depth)]
    safe = _safe_multipliers(tuple(growth_map.multipliers), tuple(growths), growth_map.log10_stable)
    if not len(safe):
        return _("At {layers}, no k on this map is stable.").format(layers=layer_count(depth))
    if math.isclose(safe[-1], growth_map.multipliers[-1]):
        sentence = _("At {layers}, any k on this map above {low} is stable.")
    else:
        sentence = _("At {layers}, k from {low} to {high} is stable.")
    return sentence.format(layers=layer_count(depth), low=number(safe[0]), high=number(safe[-1]))


@lru_cache(maxsize=32)
def _safe_multipliers(multipliers: tuple[float, ...], growths: tuple[float, ...], log10_stable: float) -> Array:
    """Interpolates between the map's columns. The result is kept, as only the activation changes the map."""
    known = np.log(multipliers)
    fine = np.linspace(known[0], known[-1], 2000)
    return np.exp(fine[np.abs(np.interp(fine, known, growths)) <= log10_stable])


def _growth_note(query: InitializationQuery, growth_map: GrowthMap) -> Note:
    subject = _("{activation} with Var(W) = k/n.").format(activation=_(ACTIVATION_LABELS[query.activation]))
    bands = [_safe_band(growth_map, depth) for depth in (10, growth_map.depths[-1])]
    return Note(
        caption=" ".join([subject, *bands]),
        hint=_("Click to open a network."),
        subject=_("Theory, for infinitely wide layers"),
    )


def _chaos_note(chaos_map: ChaosMap) -> Note:
    sentence = _(
        "tanh gradients keep their size only on the edge: σw² = {unbiased} with no bias, and {biased} at σb² = {bias}."
    )
    bias = 0.05
    biased = chaos_map.edge[chaos_map.bias_variances.index(bias)]
    caption = sentence.format(unbiased=number(chaos_map.edge[0]), biased=number(biased), bias=bias)
    return Note(caption=caption, hint=_("Click to open a network."), subject=_("Theory, for infinitely wide layers"))


def _finite_width_note(query: InitializationQuery, narrow: FiniteWidth) -> Note:
    if narrow.dead_share:
        caption = _("With He and width {width}, a ReLU network that survives {layers} should typically end at {exact}.")
    else:
        caption = _("With He and width {width}, the typical ReLU network should end at {exact} after {layers}.")
    sentences = [
        caption.format(width=query.narrow_width, exact=multiple(narrow.exact[-1]), layers=layer_count(query.depth))
    ]
    if narrow.mean[-1] is not None:
        alive = round(narrow.trials * (1 - narrow.dead_share))
        sentence = ngettext(
            "Measured in {count} network: {measured}.", "Measured over {count} networks: {measured}.", alive
        )
        sentences.append(sentence.format(count=alive, measured=multiple(narrow.mean[-1])))
    if narrow.dead_share:
        sentence = _("{dead} of the networks died outright (theory: {predicted}).")
        sentences.append(
            sentence.format(dead=percent(narrow.dead_share), predicted=percent(narrow.predicted_dead_share))
        )
    return Note(caption=" ".join(sentences))


def _jacobian_note(query: InitializationQuery, spectra: list[Spectrum]) -> Note:
    linear, linear_orthogonal, relu, relu_orthogonal = (
        _("{measured} (theory {theory})").format(
            measured=number(round(each.spread, 3)), theory=number(each.predicted_spread)
        )
        for each in spectra
    )
    caption = _(
        "After {layers} the squared singular values have variance {linear} with Gaussian weights and "
        "{linear_orthogonal} with orthogonal ones. With ReLU: {relu} and {relu_orthogonal}. "
        "The theory is for infinite width, and these layers have {width} units."
    )
    return Note(
        caption=caption.format(
            layers=layer_count(query.jacobian_depth),
            width=JACOBIAN_WIDTH,
            linear=linear,
            linear_orthogonal=linear_orthogonal,
            relu=relu,
            relu_orthogonal=relu_orthogonal,
        ),
        labels={each.activation: _(ACTIVATION_LABELS[each.activation]) for each in spectra}
        | colour_labels([each.init for each in spectra[:2]]),
    )


def _frameworks_note(query: InitializationQuery, widths: list[int]) -> Note:
    caption = _("{scheme}. These are the weights drawn for a layer with n_in = {n_in} and n_out = {n_out}.")
    sentences = [caption.format(scheme=_label(str(query.init)), n_in=widths[0], n_out=widths[1])]
    if query.network(str(query.init), 1).initializer.bias_variance:
        sentences.append(_("PyTorch draws the biases in the same way; the other two lines leave that out."))
    if query.weight_scale != 1:
        sentences.append(_("The lines leave out the weight scale, {scale}.").format(scale=f"{query.weight_scale:g}"))
    return Note(caption=" ".join(sentences), labels=colour_labels([str(query.init)]), code=recipes(str(query.init)))
