import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def athletes():
    """Eight players, with the values and gaps of Table 2 in Miani and Hruschka (2018)."""
    return pd.DataFrame(
        {
            "sport": ["football", "football", "football", None, "football", "football", "football", None],
            "league": ["nfl"] * 7 + [None],
            "trophy": ["bowl", None, None, None, "bowl", None, "bowl", "bowl"],
            "team": ["steelers", "bears", "jets", None, "steelers", None, "patriots", "patriots"],
        }
    )


@pytest.fixture
def random_table():
    """Makes small tables whose columns resemble each other and have gaps."""

    def make(seed, rows=30):
        rng = np.random.default_rng(seed)
        cells = np.where(
            rng.random((rows, 5)) < 0.7, rng.integers(0, 2, (rows, 1)), rng.integers(0, 3, (rows, 5))
        )
        return pd.DataFrame(np.array(list("xyz"))[cells], columns=list("abcde")).mask(
            rng.random((rows, 5)) < 0.15
        )

    return make
