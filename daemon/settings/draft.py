"""A first settings file, written to fit a log."""

import glob
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

from jinja2 import Environment, StrictUndefined
from tzlocal import get_localzone_name

from daemon.settings.sections import Settings
from simulator.reading import Reading
from simulator.reading.result import state_proposal


def draft_settings(reading: Reading, settings: Settings, folder: Path) -> str:
    """Return TOML for a file in `folder`. It states what was guessed, so that later rows are read alike."""
    options = reading.options
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["toml"] = _toml
    template = environment.from_string(files(__package__).joinpath("draft.toml.jinja").read_text("utf-8"))
    # A named column must be readable in every row, which is too much to ask of a date that is only a wish.
    guessed = {role: header for role, header in reading.roles.items() if role not in ("release", "due")}
    return template.render(
        timezone=settings.timezone,
        options=options,
        columns=guessed | reading.details | options.columns,
        proposal=state_proposal(reading),
        reading=reading,
        machines=reading.log.machines[:2],
        sources=list(_sources(reading, folder)),
    )


def local_zone() -> str:
    """Return this computer's time zone, or UTC if that cannot be told."""
    try:
        return ZoneInfo(get_localzone_name() or "UTC").key
    except (LookupError, ValueError):
        return "UTC"


def _toml(value: object) -> str:
    """JSON's strings and arrays are TOML's too, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _sources(reading: Reading, home: Path) -> Iterator[dict[str, str]]:
    """Watch the files where they are, and nothing else that lies in those folders."""
    for table, paths in (("events", reading.files), ("products", reading.product_files)):
        for number, pattern in enumerate(_patterns([path.absolute() for path in paths]), 1):
            folder = pattern.parent
            yield {
                "name": table if number == 1 else f"{table}-{number}",
                "path": str(folder.relative_to(home) if folder.is_relative_to(home) else folder),
                **dict.fromkeys(("events", "products", "plan"), ""),
                table: pattern.name,
            }


def _patterns(paths: Sequence[Path]) -> list[Path]:
    """Files whose names differ only in numbers are a series, and more of it will follow.

    >>> [str(one) for one in _patterns([Path("log-2025-01.csv"), Path("log-2025-02.csv"), Path("saw2.csv")])]
    ['log-*.csv', 'saw2.csv']
    """
    exact = [path.with_name(glob.escape(path.name)) for path in paths]
    series = [path.with_name(re.sub(r"\d+([-_.]\d+)*", "*", path.name)) for path in exact]
    size = Counter(series)
    return list(
        dict.fromkeys(many if size[many] > 1 else one for one, many in zip(exact, series, strict=True))
    )
