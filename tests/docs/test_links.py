import re

import pytest
from manual import BLOCK, DOCS, PAGES, ROOT

LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
MENTION = re.compile(r"\b(docs/[\w-]+\.md)#?([\w-]*)")
FOLDERS = ("benchmarks", "config", "daemon", "rulemine", "simulator", "tests")
SUFFIXES = (".py", ".html", ".jinja", ".js", ".toml", ".yml", ".json", ".service")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings}


def resolves(target, anchor):
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    links = LINK.findall(page.read_text())
    broken = [(file, anchor) for file, anchor in links if not resolves(page.parent / (file or page), anchor)]
    assert broken == []


def test_the_pages_that_code_and_settings_mention_exist():
    files = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES]
    mentions = {mention for path in files for mention in MENTION.findall(path.read_text())}
    assert mentions
    assert [(file, anchor) for file, anchor in mentions if not resolves(ROOT / file, anchor)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / file for file, _ in LINK.findall((ROOT / "README.md").read_text())}
    assert set(DOCS.glob("*.md")) <= linked


def test_every_picture_is_shown():
    linked = {page.parent / file for page in PAGES for file, _ in LINK.findall(page.read_text())}
    assert set(DOCS.glob("images/*.png")) <= linked
