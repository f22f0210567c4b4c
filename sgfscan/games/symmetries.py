"""The eight ways to turn and mirror a board."""

from typing import Any

import numpy as np
import numpy.typing as npt

SYMMETRY_COUNT = 8
# Those that keep any board's shape come first. A seed's training examples depend on this order.
_ORDER = (0, 6, 4, 2, 7, 1, 3, 5)


def turned(matrix: npt.NDArray[Any], symmetry: int) -> npt.NDArray[Any]:
    """Symmetries 0 to 3 are quarter turns clockwise; 4 to 7 first swap left and right."""
    is_mirrored, quarters = divmod(symmetry, 4)
    return np.rot90(matrix[:, ::-1] if is_mirrored else matrix, -quarters)


def board_images(matrix: npt.NDArray[Any]) -> list[npt.NDArray[Any]]:
    """The matrix under each symmetry that keeps its shape: eight if it is square, or else four."""
    images = (turned(matrix, symmetry) for symmetry in _ORDER)
    return [image for image in images if image.shape == matrix.shape]
