"""The array type of the engine's signatures."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# A NumPy array of any shape and any type of number.
Array: TypeAlias = NDArray[Any]
