"""Reading the settings file, and saying all that is wrong with it at once."""

import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from daemon.settings.sections import Settings
from simulator.errors import InputError


def load_settings(path: Path) -> Settings:
    """Read a settings file, or raise `InputError` with all that is wrong with it."""
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; `queuewatch init LOG` writes one") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not saved as UTF-8, which TOML requires") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return parse_settings(document, path.absolute().parent, str(path))


def parse_settings(document: Mapping[str, Any], folder: Path, name: str = "the settings") -> Settings:
    """Check the tables of a settings file, and return them. Paths in them are relative to `folder`."""
    try:
        return Settings.model_validate(document, context={"folder": folder})
    except ValidationError as error:
        faults: dict[str, str] = {}
        for fault in sorted(error.errors(), key=_is_of_another_branch):
            place = _place(fault, document)
            if not _is_of_another_branch(fault) or not any(one.startswith(f"{place}.") for one in faults):
                faults.setdefault(place, _reason(fault))
        lines = "".join(f"\n  {place}: {reason}" for place, reason in faults.items())
        raise InputError(f"{name} cannot be used:{lines}") from None


def _is_of_another_branch(fault: ErrorDetails) -> bool:
    """Say whether a fault is only about a value's type.

    A setting that is a text or a secret fails as both; the complaint about its type says least.
    """
    return fault["type"].endswith("_type")


def _place(fault: ErrorDetails, document: Any) -> str:
    """Follow the fault's path through the document, leaving out the steps that pydantic adds."""
    place = ""
    for step in fault["loc"]:
        if isinstance(step, int) and isinstance(document, list):
            place = f"{place}[{step + 1}]"
            document = document[step]
        elif isinstance(document, Mapping) and step in document:
            place = f"{place}.{step}"
            document = document[step]
    return (place + (f".{fault['loc'][-1]}" if fault["type"] == "missing" else "")).lstrip(".")


def _reason(fault: ErrorDetails) -> str:
    """Return a fault in plain words. What was found is quoted only by checks that know it to be no secret."""
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        key = str(fault["loc"][-1])
        known = set(_keys())
        if key in known:
            return "this setting belongs in another section"
        near = get_close_matches(key, known, 1)
        return "there is no such setting" + (f"; did you mean {near[0]}?" if near else "")
    if fault["type"] == "missing":
        return "this setting is needed"
    if fault["type"] == "union_tag_not_found":
        return "it needs a kind"
    if fault["type"] == "union_tag_invalid":
        return f"its kind should be one of {fault['ctx']['expected_tags']}"
    return fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")


def _keys() -> Iterator[str]:
    schema = Settings.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        yield from section.get("properties", ())
