"""The array type of annotations. Docstrings state each array's axes and element type."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
