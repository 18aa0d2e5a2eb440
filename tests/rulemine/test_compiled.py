import errno
import logging
import os
import runpy

import numba
import numpy as np
import pytest

from simulator.flow.journeys import grouped

SOURCE = """
from rulemine.compiled import kernel

@kernel
def add(x, y):
    return x + y

@kernel
def double(x):
    return add(x, x)
"""


@pytest.fixture
def run(tmp_path, monkeypatch, caplog):
    """Calls a kernel as a new process would, and returns the first thing that was said of compiling."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr("rulemine.compiled._kernels", [])  # the real ones keep their cache
    monkeypatch.setattr("rulemine.compiled.log", logging.getLogger("compiling"))
    caplog.set_level(logging.INFO, "compiling")
    (tmp_path / "module.py").write_text(SOURCE)

    def run():
        caplog.clear()
        assert runpy.run_path(str(tmp_path / "module.py"), run_name="rulemine")["double"](2) == 4
        return "".join(caplog.messages[:1])

    return run


def test_a_kernel_is_compiled_once(run):
    assert "Later runs start at once" in run()
    assert run() == ""


@pytest.mark.parametrize(("files", "kept"), [("*.nb?", 30), ("*.nbc", 0), ("*.add-*.nbi", 30)])
def test_a_damaged_cache_is_rebuilt(run, tmp_path, files, kept):
    run()
    for file in tmp_path.glob(f"__pycache__/{files}"):
        file.write_bytes(file.read_bytes()[:kept])
    if "add" in files:  # so that it is met while its caller is compiled
        next(tmp_path.glob("__pycache__/*.double-*.nbi")).unlink()
    assert run()
    run()
    assert run() == ""


def test_a_kernel_runs_on_a_full_disk(run, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    run()
    assert not list(tmp_path.glob("__pycache__/*.nb?"))


def test_a_kernel_runs_where_no_cache_can_be_written(run, tmp_path, monkeypatch):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in a folder's place stops root too
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    assert "NUMBA_CACHE_DIR" in run()


def test_a_lazy_kernel_is_compiled_once_it_has_had_enough_work(monkeypatch):
    monkeypatch.setattr("rulemine.compiled._LazyKernel.steps_left", 10)
    codes = np.array([2, 0, 1, 0])
    monkeypatch.setattr(grouped, "dispatcher", None)
    orders = []
    for _ in range(3):
        orders.append((grouped(codes, 3)[0].tolist(), grouped.dispatcher is not None))
    assert orders == [([1, 3, 2, 0], False), ([1, 3, 2, 0], False), ([1, 3, 2, 0], True)]
