"""Stacks of multiples of I, whose units never mix and so can drift too far apart to share a factor."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.scaled import CURVED_DECADES, Scaled, largest, log10
from engine.stack import Layer, Visit, backward, forward

_NOTHING = Scaled(np.zeros((0, 0)))


def rows_hold_every_unit(visit: Visit[Scaled]) -> bool:
    """Under diagonal weights one unit can explode or saturate while the next stays on the bend.

    The factor that their row shares would round the smaller to zero, though it may matter later.
    """
    if visit.a_in.exponent.max() + log10(visit.layer.gain) > CURVED_DECADES:
        return False
    return visit.layer.activation.is_homogeneous or bool(np.abs(visit.slope.in_units(0)).min() > 1e-17)


def pass_unit_by_unit(
    layers: Iterable[Layer], inputs: Array, entering: Array, pause: Callable[[], None]
) -> tuple[list[Visit[Scaled]], Iterator[tuple[Visit[Scaled], Scaled, Scaled]]]:
    """Both passes through multiples of I, slowly, with each unit as a network of width 1."""

    def apart(values: Array) -> Array:
        """From (trials, rows, units) to (trials, units, rows, 1)."""
        return values.mT[..., None].astype(float, order="C")

    def together(units: Scaled) -> Scaled:
        unit = largest(units.exponent, axis=1)
        return Scaled(units.in_units(unit)[..., 0].mT, unit[:, 0]).balanced()

    def resized(units: Scaled, width: int) -> Scaled:
        """A rectangular identity drops the last units, or adds units of zero."""
        values, exponent = units.values[:, :width], units.exponent[:, :width]
        if missing := width - values.shape[1]:
            after = ((0, 0), (0, missing), (0, 0), (0, 0))
            values, exponent = np.pad(values, after), np.pad(exponent, after, constant_values=-np.inf)
        return Scaled(values, exponent)

    a = Scaled(apart(inputs)).balanced()
    visits, narrow_visits, a_in = [], [], together(a)
    for layer in layers:
        pause()
        bias = None if layer.bias is None else apart(layer.bias)
        one_wide = replace(layer, weights=layer.weights[:, :1, :1], bias=bias)
        [narrow] = forward([one_wide], resized(a, layer.weights.shape[-1]))
        # Going back needs only the slope, and a power for every unit takes much memory.
        narrow_visits.append(Visit(one_wide, _NOTHING, Scaled(narrow.slope.values, narrow.slope.power), _NOTHING))
        visits.append(Visit(layer, a_in, together(narrow.slope), together(narrow.a)))
        a, a_in = narrow.a, visits[-1].a

    def steps(da: Scaled) -> Iterator[tuple[Visit[Scaled], Scaled, Scaled]]:
        for visit, narrow in zip(visits[::-1], narrow_visits[::-1], strict=True):
            [(_, dz, da)] = backward([narrow], da)
            da = resized(da, visit.layer.weights.shape[-2])
            yield visit, together(dz), together(da)

    return visits, steps(Scaled(apart(entering)).balanced())
