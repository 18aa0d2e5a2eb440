"""The one way in which a function is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> None:
        log.info(
            "Compiling, which takes some seconds. Set NUMBA_CACHE_DIR to a writable folder to do it once."
        )


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a file cut short by a power loss, or a full disk, must not stop a run."""

    def load_overload(self, signature: object, context: object) -> object:
        try:
            found = super().load_overload(signature, context)
        except (EOFError, OSError, UnpicklingError):
            found = None
            with suppress(OSError):
                self.flush()
        if found is None:
            log.info("Compiling for this computer, which takes some seconds. Later runs start at once.")
        return found

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(EOFError, OSError, UnpicklingError):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function with numba on its first call: serial, without the GIL, and cached on disk.

    Where no folder is writable, each process compiles anew; `NUMBA_CACHE_DIR` names one that is.
    """
    dispatcher = numba.njit(nogil=True)(function)
    dispatcher._cache = _NoCache()
    with suppress(RuntimeError):  # numba found no folder to write to
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def start_compiler() -> None:
    """Do now the quarter of a second of set-up that the first call of a kernel would do."""
    with global_compiler_lock:
        cpu_target.target_context.refresh()
