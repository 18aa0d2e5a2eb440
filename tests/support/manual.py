"""Reading the manual's code blocks and tables."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def blocks(page):
    """Return the language and the text of each code block."""
    return BLOCK.findall(page.read_text())


def table_rows(name, first_header):
    """Return the rows of a page's tables that begin with this header.

    A row is a dict by header, and has the heading that it stands under as `section`.
    """
    rows, section, headers = [], "", None
    for line in (DOCS / name).read_text().splitlines():
        if line.startswith("##"):
            section = line.lstrip("# ")
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if not line.startswith("|"):
            headers = None
        elif headers is None:
            headers = cells
        elif headers[0] == first_header and not line.startswith("|-"):
            rows.append(dict(zip(headers, cells, strict=True), section=section))
    assert rows, f"{name} has no table that begins with {first_header}"
    return rows


def names(cell):
    """Return what a cell has in backticks."""
    return re.findall(r"`([^`]+)`", cell)


def first_column(name, first_header):
    """Return all that those tables have in backticks in their first column."""
    return {one for row in table_rows(name, first_header) for one in names(row[first_header])}
