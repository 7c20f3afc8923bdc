import math

import pytest

from app.core.notation import magnitude, multiple, number


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.71, "−0.71"),
        (999.7, "1,000"),
        (32768, "32,768"),
        (9.97e8, "10⁹"),
        (1.09e-7, "1.1×10⁻⁷"),
        (None, "∞"),
    ],
)
def test_number(value, text):
    assert number(value) == text


def test_sizes_beyond_the_float_range():
    assert magnitude(-2000 + math.log10(3)) == "3×10⁻²⁰⁰⁰"
    assert multiple(-15 * math.log10(2)) == "1/32,768"
