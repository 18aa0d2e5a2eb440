import runpy

import numba
import pytest

SOURCE = "from rulemine.compiled import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "module.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(tmp_path / "module.py"), run_name="rulemine")["double"]


def test_a_kernel_is_cached_and_a_damaged_cache_is_rebuilt(load, tmp_path):
    assert load()(2) == 4
    for file in tmp_path.glob("__pycache__/*.nb?"):
        file.write_bytes(file.read_bytes()[:30])
    rebuilt, cached = load(), load()
    assert (rebuilt(2), cached(2)) == (4, 4)
    assert (len(rebuilt.stats.cache_hits), len(cached.stats.cache_hits)) == (0, 1)


def test_a_kernel_runs_where_no_cache_can_be_written(load, tmp_path, monkeypatch):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in a folder's place stops root too
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    double = load()
    assert (double(2), double.stats.cache_path) == (4, None)
