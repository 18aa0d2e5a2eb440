import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public logs and tables, which is not part of the repository."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("QUEUEWATCH_PUBLIC_DATA", beside))
    if not folder.is_dir():
        pytest.skip("no public data: set QUEUEWATCH_PUBLIC_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def program():
    """Finds an installed program. Without it a test skips, except in CI, where it fails."""

    def find(name, path=None):
        found = shutil.which(name, path=path)
        if found is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return find
