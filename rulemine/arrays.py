"""Names for the kinds of array that the library passes around."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Bits = NDArray[np.uint64]  # sets of rows, 64 rows to a word
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Items = NDArray[np.int16 | np.int32]  # the numbers of items
Mask = NDArray[np.bool_]
Cells: TypeAlias = "pd.Series | pd.Categorical | Floats"  # one column
Table: TypeAlias = "pd.DataFrame | Mapping[str, Cells]"  # for a small table, a mapping is far quicker
