"""Libraries that are installed only by those who need them."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from simulator.errors import InputError


@contextmanager
def needing(package: str, user: str) -> Iterator[None]:
    """Turn a failed import into the command that mends it, for the environment that queuewatch runs in."""
    try:
        yield
    except ImportError:
        command = shlex.join([sys.executable, "-m", "pip", "install", package])
        raise InputError(f"{user} needs a library that is not installed. Run: {command}") from None
