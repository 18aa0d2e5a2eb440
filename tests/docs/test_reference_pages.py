"""The reference tables name all that the product has, and nothing else. For metrics, see tests/config."""

import inspect
import json
import re
from ast import literal_eval
from contextlib import closing
from typing import get_args

import pytest
from manual import first_column, names, table_rows
from typer.main import get_command

import rulemine
from daemon.cli.app import app
from daemon.server.app import make_app
from daemon.service.core import Service
from daemon.settings import parse_settings
from daemon.settings.hooks import AlertType
from simulator.accounts.totals import WAIT_KINDS
from simulator.reading.vocabulary import DETAIL_HEADERS, ROLES
from simulator.surges.detector import Cause

COMMANDS = get_command(app).commands
LOG_COMMANDS = "init, analyze, forecast, compare, backtest"
SCHEMAS = {
    "Surge": "LiveSurge",
    "Finding": "FindingDocument",
    "Batch": "BatchDocument",
    "Order": "OrderDocument",
}


@pytest.fixture(scope="module")
def openapi(tmp_path_factory):
    settings = parse_settings({"timezone": "UTC"}, tmp_path_factory.mktemp("api"))
    with closing(Service(settings)) as service:
        return make_app(service).openapi()


def shown_default(option):
    """Return an option's default as the manual gives it, or None for a switch, a file or no default."""
    is_a_value = type(option.default) in (int, float) or isinstance(option.default, str)
    return str(option.default) or None if is_a_value else None


def spelt(parameter):
    """Return a query parameter as the manual gives it: `name`, or `name=default`."""
    default = parameter["schema"].get("default")
    return parameter["name"] if default in (None, "") else f"{parameter['name']}={json.dumps(default)}"


def test_the_commands():
    assert {usage.split()[0] for usage in first_column("commands.md", "Command")} == set(COMMANDS)


def test_each_command_s_options_and_their_defaults():
    documented = {}
    for row in table_rows("commands.md", "Option") + table_rows("rulemine.md", "Option"):
        default = re.search(r"\(default `(.*?)`\)", row["Meaning"])
        first, *others = names(row["Option"])
        for command in row.get("Commands", "rules").replace("log commands", LOG_COMMANDS).split(", "):
            documented[command, first] = default and default[1]
            documented |= {(command, name): None for name in others}
    assert documented == {
        (command, name): shown_default(option)
        for command, definition in COMMANDS.items()
        for option in definition.params
        for name in (*option.opts, *option.secondary_opts)
        if name.startswith("--")
    }


def test_the_requests_with_their_parameters_and_defaults(openapi):
    rows = table_rows("api.md", "Request")
    assert {row["Request"].strip("`"): set(names(row["Parameters"])) for row in rows} == {
        f"{method.upper()} {path.removeprefix('/api/v1')}": {
            spelt(one) for one in operation.get("parameters", ()) if one["in"] == "query"
        }
        for path, operations in openapi["paths"].items()
        for method, operation in operations.items()
    }


@pytest.mark.parametrize(("section", "schema"), SCHEMAS.items())
def test_the_fields_of_an_answer(openapi, section, schema):
    rows = [row for row in table_rows("api.md", "Field") if row["section"] == section]
    documented = {name for row in rows for name in names(row["Field"])}
    assert documented == set(openapi["components"]["schemas"][schema]["properties"])


@pytest.mark.parametrize(
    ("page", "header", "known"),
    [
        ("service.md", "Type", get_args(AlertType)),
        ("method.md", "Cause", get_args(Cause)),
        ("time.md", "Reason", WAIT_KINDS),
        ("logs.md", "Role", (*ROLES, *DETAIL_HEADERS, "duration")),
    ],
)
def test_a_list_of_names(page, header, known):
    assert first_column(page, header) == set(known)


def test_the_arguments_of_frequent_itemsets():
    rows = table_rows("rulemine.md", "Argument")
    _table, *arguments = inspect.signature(rulemine.frequent_itemsets).parameters.values()
    documented = {row["Argument"].strip("`"): literal_eval(row["Default"].strip("`")) for row in rows}
    assert documented == {argument.name: argument.default for argument in arguments}
