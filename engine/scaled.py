"""Arrays whose size can leave the float range: well-scaled values, and a log10 factor for each row.

A row is one example's vector in one network, so shapes are (networks, batch, units).
"""

from __future__ import annotations

import math
from typing import final

import numpy as np

from engine.activations import Activation, Tail
from engine.arrays import Array

# Beyond 1e±12 every activation is linear or flat to within rounding.
CURVED_DECADES = 12
# A row whose squared norm is below this lies wholly in an activation's tail.
TAIL_SQUARE = 1e-34
# Sizes below exp(this) count as zero.
LOWEST_LOG = -1e9


def log10(values: Array | float) -> Array:
    """log10 in double precision, with −inf for zero."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log10(values, dtype=np.float64))


def largest(log10_sizes: Array, axis: int) -> Array:
    """The largest along an axis, or 0 where all are −inf, so that subtracting it is always safe."""
    top = log10_sizes.max(axis=axis, keepdims=True)
    return np.where(top == -np.inf, 0, top)


@final
class Scaled:
    """values · 10^power, with the operators that a forward and a backward pass need.

    While the rows are of like size, one float is the power of them all, which spares most of the bookkeeping.
    """

    __slots__ = ("_squares", "power", "values")

    def __init__(self, values: Array, power: Array | float = 0.0) -> None:
        self.values = values
        self.power = power
        self._squares: Array | None = None

    @staticmethod
    def of(values: Array, precision: type[np.floating] = np.float32) -> Scaled:
        """Plain numbers of any size, balanced before they are rounded to this precision."""
        balanced = Scaled(values.astype(np.float64)).balanced()
        return Scaled(balanced.values.astype(precision), balanced.power)

    @property
    def exponent(self) -> Array:
        """The power of each row."""
        return self.power if isinstance(self.power, np.ndarray) else np.full((*self.values.shape[:-1], 1), self.power)

    @property
    def squares(self) -> Array:
        """The squared norm of each row of `values`."""
        if self._squares is None:
            self._squares = np.vecdot(self.values, self.values)[..., None]
        return self._squares

    def balanced(self) -> Scaled:
        """The same numbers, with rows of `values` near unit length, and exponent −inf on zero rows."""
        squares = self.squares
        least, most = squares.item(squares.argmin()), squares.item(squares.argmax())
        if least > 1e-4 and most < 1e6:
            return self
        if least > 1e-20 and most < 1e8 * least:
            factor = 2.0 ** round(-math.log2(most / 10 * least / 10) / 4)  # a power of two rounds nothing
            return Scaled(self.values * factor, self.power - math.log10(factor))
        # The peak is slower to find than the norm, but cannot underflow.
        size = np.sqrt(squares) if least > 1e-20 else np.abs(self.values).max(axis=-1, keepdims=True)
        return Scaled(self.values / np.where(size > 0, size, 1), self.power + log10(size))

    def in_units(self, exponent: Array | float) -> Array:
        """Plain numbers, in units of 10^exponent. Rows that are negligible in that unit become zero."""
        relative = self.power - exponent
        if not isinstance(relative, np.ndarray):
            return self.values * (math.pow(10, relative) if relative > -20 else 0) if relative else self.values
        if not relative.any():
            return self.values
        factor = np.exp(math.log(10) * np.maximum(relative, -20)) * (relative > -20)
        return np.asarray(self.values * factor.astype(self.values.dtype))

    def levelled(self) -> Scaled:
        """With one power for all the rows of a network."""
        if not isinstance(self.power, np.ndarray):
            return self
        unit = largest(self.power, axis=-2)
        return Scaled(self.in_units(unit), unit)

    def __matmul__(self, matrix: Array) -> Scaled:
        return Scaled(self.values @ matrix, self.power).balanced()

    def __mul__(self, other: Scaled | float) -> Scaled:
        if isinstance(other, Scaled):
            return Scaled(self.values * other.values, self.power + other.power).balanced()
        if not other:
            return Scaled(np.zeros_like(self.values), self.exponent - math.inf)
        product = Scaled(self.values, self.power + math.log10(other))
        product._squares = self._squares
        return product

    def __add__(self, bias: Array) -> Scaled:
        peak = np.abs(bias).max(axis=-1, keepdims=True)
        top = peak.item(peak.argmax())
        if not isinstance(self.power, np.ndarray) and peak.item(peak.argmin()) > top / 1000:
            shared = max(self.power, math.log10(top))
            added = Scaled(bias / top, math.log10(top)).in_units(shared).astype(self.values.dtype)
            return Scaled(self.in_units(shared) + added, shared).balanced()
        other = Scaled((bias / np.where(peak > 0, peak, 1)).astype(self.values.dtype), log10(peak))
        unit = np.maximum(self.exponent, other.exponent)
        unit[unit == -np.inf] = 0
        return Scaled(self.in_units(unit) + other.in_units(unit), unit).balanced()

    def activate(self, activation: Activation) -> tuple[Scaled, Scaled]:
        """g(z) and g'(z)."""
        if activation.is_homogeneous:
            value, slope = activation.evaluate(self.values)
            return Scaled(value, self.power).balanced(), Scaled(slope)
        if not isinstance(self.power, np.ndarray) and abs(self.power) <= CURVED_DECADES:
            return _through_curve(activation, self.in_units(0))
        within = self.exponent.clip(-CURVED_DECADES, CURVED_DECADES)
        a, slopes = _through_curve(activation, self.values * (10.0**within).astype(self.values.dtype))
        if (within != self.exponent).any():
            # A row that g scales in proportion at the clipped size is scaled in proportion beyond it.
            proportional = np.abs(a.power + log10(a.squares) / 2 - within) < CURVED_DECADES / 2
            a = Scaled(a.values, a.power + np.where(proportional, self.exponent - within, 0))
        return a, slopes


def _through_curve(activation: Activation, z: Array) -> tuple[Scaled, Scaled]:
    value, slope = activation.evaluate(z)
    return (
        _with_tail(Scaled(value), z, activation.value_tail).balanced(),
        _with_tail(Scaled(slope), z, activation.slope_tail).balanced(),
    )


def _with_tail(plain: Scaled, z: Array, tail: Tail | None) -> Scaled:
    """Recompute, through logarithms, the rows that underflowed far out on an activation's tail."""
    if tail is None or plain.squares.min() >= TAIL_SQUARE:
        return plain
    rows = (plain.squares[..., 0] < TAIL_SQUARE) & (np.abs(z).min(axis=-1) > 1)
    if not rows.any():
        return plain
    logs = tail.log(z[rows].astype(np.float64))
    top = logs.max(axis=-1, keepdims=True)
    values, exponent = plain.values.copy(), plain.exponent.copy()
    values[rows] = np.where((logs > top - 60) & (top > LOWEST_LOG), tail.sign * np.exp(logs - top), 0)
    exponent[rows] = top / math.log(10)
    return Scaled(values, exponent)
