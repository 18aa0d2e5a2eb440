"""The one way in which a function is compiled. numba takes most of a second to load, so it loads late."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from threading import RLock
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
PLAIN_STEPS = 600_000  # about as many turns of a loop as Python makes while numba would load

log = logging.getLogger(__name__)
_kernels: list["_Kernel"] = []
_loading = RLock()


def kernel(function: Function) -> Function:
    """Compile a function with numba on its first call: serial, without the GIL, and cached on disk.

    Where no folder is writable, each process compiles anew; `NUMBA_CACHE_DIR` names one that is.
    """
    return cast(Function, _Kernel(function))


def lazy_kernel(function: Function) -> Function:
    """Like `kernel`, but run as plain Python until the process has enough work to repay loading numba.

    The work must grow as the length of the first argument does, and no integer in it may overflow its type.
    On single numbers use `math`, which Python runs far quicker than numpy's functions.
    """
    return cast(Function, _LazyKernel(function))


class _Kernel:
    """A cache only saves time, so a file cut short by a power loss, or a full disk, must not stop a run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function = function
        self.dispatcher: Any = None  # numba's, once it is needed
        self.caches = True
        _kernels.append(self)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        try:
            return self.compiled()(*arguments, **named)
        except (EOFError, UnpicklingError, OSError) as fault:  # of the cache, as no kernel touches a file
            for one in _kernels:  # the file may be that of a kernel which this one calls
                if not isinstance(fault, OSError):
                    one.delete_cache()
                one.dispatcher, one.caches = None, False
            return self.compiled()(*arguments, **named)

    def compiled(self) -> Any:
        if self.dispatcher is None:
            with _loading:
                self.dispatcher = self.dispatcher or self._new_dispatcher()
        return self.dispatcher

    def delete_cache(self) -> None:
        """Delete the compiled code on disk. The next run makes it anew."""
        if folder := self.compiled().stats.cache_path:
            with suppress(OSError):
                for file in Path(folder).glob(f"*.{self.function.__name__}-*.nb[ic]"):
                    file.unlink(missing_ok=True)

    def _new_dispatcher(self) -> Any:
        numba = _load_numba()
        try:
            return numba.njit(nogil=True, cache=self.caches)(self.function)
        except RuntimeError:  # numba found no folder to write to
            return numba.njit(nogil=True)(self.function)


class _LazyKernel(_Kernel):
    steps_left = PLAIN_STEPS  # shared by all, and none once numba is loaded

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if _LazyKernel.steps_left > 0:
            _LazyKernel.steps_left -= len(arguments[0])
        if _LazyKernel.steps_left > 0:
            return self.function(*arguments, **named)
        return super().__call__(*arguments, **named)


@cache
def _load_numba() -> Any:
    import numba
    from numba.core import event
    from numba.extending import typeof_impl

    class Notice(event.Listener):  # type: ignore[misc]
        def on_start(self, compiling: Any) -> None:
            _say_why(compiling.data["dispatcher"])

        def on_end(self, compiling: Any) -> None:
            pass

    event.register("numba:compile", Notice())
    # One kernel may call another.
    typeof_impl.register(_Kernel)(lambda kernel, context: typeof_impl(kernel.compiled(), context))
    _LazyKernel.steps_left = 0
    return numba


def _say_why(dispatcher: Any) -> None:
    """Tell a person who waits that one of our kernels is being compiled."""
    if not any(one.dispatcher is dispatcher for one in _kernels):
        return
    if dispatcher.stats.cache_path:
        log.info("Compiling for this computer, which takes some seconds. Later runs start at once.")
    else:
        log.info(
            "Compiling, which takes some seconds. Set NUMBA_CACHE_DIR to a writable folder to do it once."
        )


@kernel
def start_compiler() -> None:
    """Load numba now, for a job that will need it. From then on every kernel runs compiled."""
