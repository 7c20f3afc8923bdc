"""Gives each scheme a colour, so that it looks the same in every figure.

A colour-blind reader can tell only about six colours apart, so schemes share them. If two with the same colour meet in
a figure, the one listed first in OWN_COLOURS keeps it, whatever their order there, and the other gets a free one.
"""

from collections.abc import Sequence

# These are indices into the list in seriesColour, in static/js/core/palette.js.
COLOURS = BLUE, ORANGE, GREEN, PURPLE, GOLD, GREY = range(6)

OWN_COLOURS = {
    "he_normal": BLUE,
    "lecun_normal": ORANGE,
    "glorot_normal": GREEN,
    "unit_normal": PURPLE,
    "pytorch_default": GOLD,
    "zeros": GREY,
    "he_uniform": BLUE,
    "he_truncated": BLUE,
    "he_fan_out": BLUE,
    "lecun_truncated": ORANGE,
    "glorot_uniform": GREEN,
    "glorot_truncated": GREEN,
    "orthogonal": GREEN,
    "identity": GREY,
    "constant": PURPLE,
    "rand": GOLD,
    "variance_as_std": PURPLE,
    # These two scalers have the colours of the normalization lesson's two sides.
    "standard": BLUE,
    "none": ORANGE,
    "momentum": BLUE,
    "sgd": ORANGE,
    "adam": PURPLE,
    "nesterov": GREEN,
    "rmsprop": GOLD,
}


def colour_labels(names: Sequence[str]) -> dict[str, str]:
    """Returns the labels `colour0`, `colour1`…, with a different colour for each of up to six names."""
    given: dict[int, int] = {}
    for name, colour in OWN_COLOURS.items():
        if name in names and colour not in given.values():
            given[names.index(name)] = colour
    free = (colour for colour in COLOURS if colour not in given.values())
    return {f"colour{index}": str(given[index] if index in given else next(free)) for index in range(len(names))}
