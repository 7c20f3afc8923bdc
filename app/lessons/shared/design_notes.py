"""Puts a network's design into words and formulas."""

from collections.abc import Iterable

from app.core.language import N_, _, ngettext
from engine.blocks import Design, Stage
from engine.network import Network
from engine.theory import FEWEST_NORMALIZED, obstacle

_TEX = {"weights": r"W^{{[l]}} \cdot {} + b^{{[l]}}", "norm": r"\mathrm{{norm}}({})", "activation": "g({})"}
_NO_THEORY = {
    "weights": N_("There is no theory line, because the theory needs random weights around zero."),
    "activation": N_("There is no theory line for your own activation."),
    "table": N_("There is no theory line for a norm or a skip, because that theory needs normal inputs."),
    "group": N_("There is no theory line for a norm over fewer than {count} values."),
}


def nested(stages: Iterable[Stage], inner: str, patterns: dict[str, str]) -> str:
    """Writes the stages round `inner`, the first one innermost."""
    for stage in stages:
        inner = patterns[stage].format(inner)
    return inner


def block_formula(design: Design) -> str:
    """A hidden layer's equation, in TeX."""
    wiring, inner = design.wiring(), "a^{[l-1]}"
    if wiring.branch:
        branch = nested(wiring.branch, inner, _TEX)
        inner += f" + {branch}" if design.branch_scale == 1 else rf" + c \cdot ({branch})"
    return "a^{[l]} = " + nested(wiring.after, inner, _TEX)


def width_caveats(network: Network) -> list[str]:
    bare = sum(fan_in != fan_out for fan_in, fan_out in network.fans) if network.design.has_skip else 0
    sentence = ngettext(
        "A skip needs equal widths, so {count} layer of a network with skips has no block, only its weights.",
        "A skip needs equal widths, so {count} layers of a network with skips have no block, only their weights.",
        bare,
    )
    return [sentence.format(count=bare)] if bare else []


def design_caveats(networks: Iterable[Network], batch: int, has_table: bool) -> list[str]:
    """Says where a norm or a skip is not what the reader might assume, and why a theory line is missing."""
    sentences = []
    for network in networks:
        design = network.design
        sentences += width_caveats(network)
        if design.norm and design.norm.spans_batch and batch == 2:
            sentences.append(
                _(
                    "Of two examples, batch norm passes on little more than which is the larger. That blocks the "
                    "gradient, or makes it leap where the two are nearly equal."
                )
            )
        if not design.is_plain and (reason := obstacle(network, batch, has_table)):
            sentences.append(_(_NO_THEORY[reason]).format(count=FEWEST_NORMALIZED))
    return list(dict.fromkeys(sentences))
