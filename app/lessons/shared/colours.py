"""The colour of each scheme, so that it is the same in every figure.

Only about six colours stay apart for a colour-blind reader, so the schemes share them. If two that share one meet
in a figure, the one that is listed first here keeps it, wherever it stands, and the other takes one that is free.
"""

from collections.abc import Sequence

# Positions in seriesColour, of static/js/core/palette.js.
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
}


def colour_labels(names: Sequence[str]) -> dict[str, str]:
    """A note's labels `colour0`, `colour1`…, all different, for up to six schemes, scalers or activations."""
    given: dict[int, int] = {}
    for name, colour in OWN_COLOURS.items():
        if name in names and colour not in given.values():
            given[names.index(name)] = colour
    free = (colour for colour in COLOURS if colour not in given.values())
    return {f"colour{index}": str(given[index] if index in given else next(free)) for index in range(len(names))}
