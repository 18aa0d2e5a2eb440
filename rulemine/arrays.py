"""Names for the kinds of array that the library passes around."""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]  # sets of rows, 64 rows to a word
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Items = NDArray[np.int32]  # the numbers of items
Mask = NDArray[np.bool_]
