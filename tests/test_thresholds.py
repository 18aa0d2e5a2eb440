import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = [*sorted((ROOT / "simulator/thresholds").glob("[a-z]*.py")), ROOT / "rulemine/thresholds.py"]


@pytest.fixture(scope="module")
def imported():
    """Each module and name that the product imports."""
    sources = (
        file for package in ("daemon", "rulemine", "simulator") for file in (ROOT / package).rglob("*.py")
    )
    nodes = (node for file in sources for node in ast.walk(ast.parse(file.read_bytes())))
    return {
        (node.module, one.name) for node in nodes if isinstance(node, ast.ImportFrom) for one in node.names
    }


@pytest.mark.parametrize("file", MODULES, ids=lambda file: file.stem)
def test_each_threshold_is_used(file, imported):
    module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
    names = re.findall(r"^([A-Z][A-Z_\d]*)\b", file.read_text(), re.MULTILINE)
    assert names and [name for name in names if (module, name) not in imported] == []
