"""Settings of the whole process that save time and memory. A library must not make them; a program may."""

import atexit
import ctypes
import gc
import os
import platform

_M_ARENA_MAX = -8  # from glibc's malloc.h
_OBJECTS_A_COLLECTION = 50_000  # at Python's 700, collecting takes a tenth of the time of the imports


def tune_process() -> None:
    """Set the process up, before numpy is imported or a thread is started. The environment goes first."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and we run our own
    atexit.register(gc.freeze)  # spares the last collection, which takes longer than a small analysis
    if "MALLOC_ARENA_MAX" not in os.environ and platform.libc_ver()[0] == "glibc":
        # With a heap for each thread, what one thread frees is of no use to the others.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        os.environ["MALLOC_ARENA_MAX"] = "1"  # for the processes that this one starts


def collect_garbage_seldom() -> None:
    """Trade memory for time, in a command that ends soon."""
    gc.set_threshold(_OBJECTS_A_COLLECTION)
