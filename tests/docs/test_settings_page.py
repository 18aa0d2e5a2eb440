"""The settings' page has each key of the models with its default, and no other key."""

import tomllib
from typing import Annotated, get_args, get_origin

from manual import DOCS, names, table_rows
from pydantic import BaseModel, TypeAdapter

from daemon.settings.hooks import AnyHook
from daemon.settings.sections import Settings
from daemon.settings.sources import AnySource

LISTS = {"sources": AnySource, "alerts.hooks": AnyHook}
NOT_FOR_USERS = {"reading.timezone"}  # the plant's zone is put there
WRITTEN_BY_INIT = {"reading.decided"}  # one row covers all its keys


def is_section(annotation):
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def kinds(section):
    """Return the models of a list such as `[[sources]]`, by their `kind`."""
    models = get_args(get_args(LISTS[section])[0])
    return {get_args(model.model_fields["kind"].annotation)[0]: model for model in models}


def fields(model, prefix=""):
    """Yield each dotted key with its field. A key in a list has its kind too, as in `sources.sql.url`."""
    for name, field in model.model_fields.items():
        key, annotation = prefix + name, field.annotation
        if key in LISTS:
            for kind, member in kinds(key).items():
                yield from fields(member, f"{key}.{kind}.")
        elif is_section(annotation) and key not in WRITTEN_BY_INIT:
            yield from fields(annotation, f"{key}.")
        elif get_origin(annotation) is dict and is_section(get_args(annotation)[1]):
            yield from fields(get_args(annotation)[1], f"{key}.NAME.")
        elif key not in NOT_FOR_USERS:
            yield key, field


def documented():
    """Yield each key of the page, in the same form, with its cell for the default."""
    for row in table_rows("settings.md", "Key"):
        section = row["section"]
        if section in LISTS:
            own = kinds(section) if row["Kinds"] == "all" else row["Kinds"].split(", ")
            prefixes = [f"{section}.{kind}." for kind in own]
        else:
            prefixes = [f"{section}." if section else ""]
        for prefix in prefixes:
            yield from ((prefix + name, row["Default"]) for name in names(row["Key"]))


def agrees(cell, field):
    """A value in backticks must be the default. Other words stand for a key that is unset."""
    if field.is_required() or cell == "required":
        return field.is_required() and cell == "required"
    default = field.get_default(call_default_factory=True)
    if not cell.startswith("`"):
        return default in (None, (), {}) or isinstance(default, BaseModel)
    adapter = TypeAdapter(Annotated[field.annotation, None, *field.metadata])
    context = {"folder": DOCS}
    if field.validate_default:
        default = adapter.validate_python(default, context=context)
    written = tomllib.loads(f"value = {cell.strip('`')}")["value"]
    return adapter.validate_python(written, context=context) == default


def test_the_page_has_every_key_once_and_no_other():
    assert sorted(key for key, _ in documented()) == sorted(key for key, _ in fields(Settings))


def test_the_page_has_the_true_defaults():
    by_key = dict(fields(Settings))
    assert [(key, cell) for key, cell in documented() if not agrees(cell, by_key[key])] == []
