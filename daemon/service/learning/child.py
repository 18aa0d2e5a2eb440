"""Long work in a process of its own, so that it cannot block intake, and its memory is given back."""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from simulator.errors import InputError
from simulator.wording import duration

Result = TypeVar("Result")
_NICENESS = 10  # so that intake and pages go first


class ChildFailed(Exception):
    """The work did not finish. Nothing has changed."""


class ChildStopped(ChildFailed):
    """The work was ended because the service is stopping, which is no fault."""


def run_apart(work: Callable[[], Result], timeout_s: float, stopping: threading.Event) -> Result:
    """Run `work` in a child process, and return its result.

    It must be picklable, as a `partial` of a function is. Its `InputError` is raised here.
    """
    context = multiprocessing.get_context("spawn")  # a fork would copy locks that other threads hold
    answers, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_main, args=(work, theirs), daemon=True)
    with answers:
        with theirs, _without_interrupts() if os.name == "posix" else nullcontext():
            process.start()
        try:
            outcome: Result | Exception = _await(answers, time.monotonic() + timeout_s, timeout_s, stopping)
        except (EOFError, OSError):
            process.join(5)
            raise ChildFailed(
                f"the child process ended with status {process.exitcode}; is memory short?"
            ) from None
        finally:
            process.kill()
            process.join()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@contextmanager
def _without_interrupts() -> Iterator[None]:
    """A terminal sends Ctrl-C to the child too. It inherits this mask, so even its imports are safe."""
    resource_tracker.ensure_running()  # its first start would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _await(answers: Connection, deadline: float, timeout_s: float, stopping: threading.Event) -> Any:
    while not answers.poll(0.1):
        if stopping.is_set():
            raise ChildStopped("the service is stopping")
        if time.monotonic() > deadline:
            raise ChildFailed(f"the work took longer than the {duration(timeout_s)} of mining.timeout")
    return answers.recv()


def _main(work: Callable[[], object], answers: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        answers.send(work())
    except InputError as error:
        answers.send(InputError(str(error)))
    except Exception as error:
        traceback.print_exc()
        answers.send(ChildFailed(f"{type(error).__name__}: {error}"))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
