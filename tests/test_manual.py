import re
import shlex
import shutil
from pathlib import Path

import pytest

from simulator.model import Model
from simulator.plant.doors import as_table, as_tables, door_log, door_products

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    """The examples that need no running service; the service's own tests cover the rest."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text(), re.M | re.S)
    lines = [line for block in blocks for line in block.splitlines() if line.startswith("queuewatch ")]
    return [line for line in lines if not re.match(r"queuewatch (serve|test-alert|review --config)", line)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    events, products = as_tables(door_log(days=5, seed=1))
    for name in ("events", "log", "export"):
        events.to_csv(folder / f"{name}.csv", index=False)
    products.to_csv(folder / "products.csv", index=False)
    as_table(door_products(150, seed=2, first_number=90_000)).to_csv(folder / "plan.csv", index=False)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_as_written(
    page, files, queuewatch, doors_analysis, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    model = Path("model.json")
    model.write_bytes(doors_analysis.model.to_json())
    for command in commands(page):
        finding = Model.from_json(model.read_bytes(), model.name).findings[0]
        said = queuewatch(*shlex.split(re.sub(r"\b[0-9a-f]{10}\b", finding.id, command), comments=True)[1:])
        assert (command, said.status) == (command, 0), said.err
        assert said.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings]
