"""What a lesson may ask of its caller. Apart from this, a lesson is a pure function of its query."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from engine.arrays import Array
from engine.network import draw

T = TypeVar("T")


class Runtime:
    """This one never interrupts and remembers nothing, which suits a single call. The server has its own."""

    def pause(self) -> None:
        """Long work calls this often. A caller can wait here for more urgent work, or raise to end the work."""

    def recall(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` returns, perhaps from an earlier call with an equal key. Nobody may change the value."""
        return compute()

    def draw(self, *request: Any) -> Array:
        """`engine.network.draw`, perhaps from an earlier call."""
        return draw(*request)
