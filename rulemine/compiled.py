"""The one way in which a function is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import typeof_impl

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)
_kernels: list["_Kernel"] = []


class _Kernel:
    """A cache only saves time, so a file cut short by a power loss, or a full disk, must not stop a run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._function = function
        try:
            self.compiled = numba.njit(nogil=True, cache=True)(function)
        except RuntimeError:  # numba found no folder to write to
            self.stop_caching()

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        try:
            return self.compiled(*arguments, **named)
        except (EOFError, UnpicklingError, OSError) as fault:  # of the cache, as no kernel touches a file
            for one in _kernels:  # the file may be that of a kernel which this one calls
                if not isinstance(fault, OSError):
                    one.delete_cache()
                one.stop_caching()
            return self.compiled(*arguments, **named)

    def stop_caching(self) -> None:
        self.compiled = numba.njit(nogil=True)(self._function)

    def delete_cache(self) -> None:
        """The next run makes it anew."""
        if folder := self.compiled.stats.cache_path:
            with suppress(OSError):
                for file in Path(folder).glob(f"*.{self._function.__name__}-*.nb[ic]"):
                    file.unlink(missing_ok=True)


# One kernel may call another.
typeof_impl.register(_Kernel)(lambda kernel, context: typeof_impl(kernel.compiled, context))


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells a person who waits why."""

    def on_start(self, compiling: Any) -> None:
        compiled = compiling.data["dispatcher"]
        if not any(one.compiled is compiled for one in _kernels):
            return
        if compiled.stats.cache_path:
            log.info("Compiling for this computer, which takes some seconds. Later runs start at once.")
        else:
            log.info(
                "Compiling, which takes some seconds. Set NUMBA_CACHE_DIR to a writable folder to do it once."
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Function) -> Function:
    """Compile a function with numba on its first call: serial, without the GIL, and cached on disk.

    Where no folder is writable, each process compiles anew; `NUMBA_CACHE_DIR` names one that is.
    """
    _kernels.append(made := _Kernel(function))
    return cast(Function, made)


@kernel
def start_compiler() -> None:
    """Do now the quarter of a second of set-up that comes with the first call of any kernel."""
