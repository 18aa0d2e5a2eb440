import os
import re
import shutil
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

pytest_plugins = ["connected", "servers"]
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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


@pytest.fixture
def log_of(tmp_path):
    """Reads rows typed as text. A bare time of day is on Monday 5 May 2025, in Prague."""
    from simulator.reading import ReadOptions, read_log

    def read(text, header="product,machine,start,end", **options):
        rows = re.sub(
            r"(?<=,)(\d\d:\d\d)(?=,|$)", r"2025-05-05 \1", textwrap.dedent(text).strip(), flags=re.M
        )
        (tmp_path / "rows.csv").write_text(f"{header}\n{rows}\n")
        return read_log(tmp_path / "rows.csv", options=ReadOptions(timezone="Europe/Prague", **options)).log

    return read


@pytest.fixture(scope="session")
def doors():
    """Four weeks of the door line, with its three slow kinds."""
    from simulator.plant.doors import door_log

    return door_log(days=20, seed=1)


@pytest.fixture(scope="session")
def doors_analysis(doors):
    from simulator.analysis import analyze
    from simulator.options import Options

    return analyze(doors, Options())


@pytest.fixture(scope="session")
def read_rows(tmp_path_factory):
    """Reads a table of rows as a file."""
    from simulator.reading import ReadOptions, read_log

    def read(rows, **options):
        path = tmp_path_factory.mktemp("rows") / "log.csv"
        rows.to_csv(path, index=False)
        return read_log(path, options=ReadOptions(**options)).log

    return read


@pytest.fixture(scope="session")
def shop():
    """Twelve weeks of the gear shop, in which deburring stands still for two days: its rows and its truth."""
    from job_shop import Shop

    return Shop(breakdowns=[("deburr", 22, 2)]).run()


@pytest.fixture(scope="session")
def shop_analysis(shop, read_rows):
    from simulator.analysis import analyze
    from simulator.options import Options

    return analyze(read_rows(shop[0]), Options())


@pytest.fixture
def queuewatch(monkeypatch, capsys):
    """Runs the command line in this process, and returns its status, output and errors."""
    from daemon.cli import main

    def run(*words):
        monkeypatch.setattr("sys.argv", ["queuewatch", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run
