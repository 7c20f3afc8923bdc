"""Counts the steps of a descent that is too long to simulate, on a cost that has no formula for them.

Near any point the cost is almost a quadratic bowl, on which any number of steps can be added up at once. So the
descent is followed in leaps, each as long as that approximation holds. (The method is known as an exponential
integrator.) A leap is made of pairs of steps, because a zigzag comes back to its own side after two.
"""

import numpy as np

from engine.arrays import Array
from engine.landscape import Bowl

# A leap is halved if its estimated error is more than this share of its length.
_LEAP_ERROR = 0.05
_MOST_LEAPS = 150
# The finish is located to within this share of the steps.
_RESOLUTION = 0.005


def steps_to_reach(bowl: Bowl, point: Array, rate: float, goal: float) -> tuple[int, bool]:
    """Estimates the steps from `point` until the gap falls to `goal`, and says whether it got there.

    If it did not, the count covers only the part of the descent that could be followed.
    """
    steps, doublings = 0, 0
    move, damping = _pair_of_steps(bowl, point, rate)
    # A leap that overflows needs no warning, because it is rejected like any other poor one.
    with np.errstate(all="ignore"):
        for _ in range(_MOST_LEAPS):
            total = _sum_of_powers(damping, doublings)
            leap, length = total @ move, 2 * 2**doublings
            if _has_arrived(bowl, point + leap, goal):
                if doublings == 0 or length <= _RESOLUTION * steps:
                    return steps + length // 2, True
                doublings -= 1
                continue
            next_move, next_damping = _pair_of_steps(bowl, point + leap, rate)
            error = _size(bowl, total @ (next_move - (move - damping @ leap))) / _size(bowl, leap)
            if doublings and not error <= _LEAP_ERROR:
                doublings -= 1
                continue
            if doublings and np.linalg.eigvals(next_damping).real.min() < 0:
                # Here any zigzag grows, so the small errors of the leaps would grow too and spoil the count.
                break
            point, move, damping, steps = point + leap, next_move, next_damping, steps + length
            doublings += 2 if error <= _LEAP_ERROR / 8 else 0
    return steps, False


def _has_arrived(bowl: Bowl, point: Array, goal: float) -> bool:
    """The true gap is slow to compute, so it is checked only where the quadratic one is anywhere near the goal."""
    return bool(_size(bowl, point) ** 2 / 2 < 1000 * goal and bowl.gap(point) <= goal)


def _pair_of_steps(bowl: Bowl, point: Array, rate: float) -> tuple[Array, Array]:
    """The move that two steps make, and the matrix D by which the pair after them moves only (I − D) as far."""
    gradient = bowl.gradient(point)
    middle = point - rate * gradient
    first, second = rate * bowl.hessian(point), rate * bowl.hessian(middle)
    return -rate * (gradient + bowl.gradient(middle)), first + second - second @ first


def _sum_of_powers(damping: Array, doublings: int) -> Array:
    """I + (I − D) + (I − D)² + …, with 2^doublings terms. It turns one pair's move into that of a whole leap.

    I − D itself is never computed, because a tiny D would be lost in rounding.
    """
    total = np.eye(len(damping))
    for _ in range(doublings):
        total = 2 * total - total @ damping @ total
    return total


def _size(bowl: Bowl, offset: Array) -> Array:
    """A length that does not depend on the units of the features."""
    return np.asarray(np.hypot(*bowl.curvature.root @ offset))
