"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class MethodName(StrEnum):
    """The choices of `--method`, spelt out here so that `--help` need not import the simulator."""

    DEFAULT = "default"
    CLASSIC = "classic"


# The panels of the help.
_READING = "Reading"
_DETECTION = "Surges"
REVIEW = "Review"

Logs = Annotated[list[str], Argument(metavar="LOG...", help="Event logs: files, folders or globs.")]
PlanFile = Annotated[Path, Argument(metavar="PLAN", help="A products file in planned order.")]
ModelFile = Annotated[Path, Option("--model", metavar="FILE", help="A model from `analyze --model`.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="A settings file; options override it.")]
JsonOut = Annotated[Path | None, Option("--json", metavar="OUT", help="Write JSON; - is standard output.")]
ProductsFile = Annotated[
    str | None,
    Option(metavar="FILE", help="A row a product, a column an attribute.", rich_help_panel=_READING),
]
Columns = Annotated[
    list[str] | None,
    Option(
        metavar="ROLE=HEADER", help="Which column is what, as in machine=Station.", rich_help_panel=_READING
    ),
]
Timezone = Annotated[
    str | None,
    Option(metavar="ZONE", help="The plant's zone, such as Europe/Prague.", rich_help_panel=_READING),
]
DateOrder = Annotated[
    str | None, Option(metavar="dmy|mdy|ymd", help="For dates like 01/02/2025.", rich_help_panel=_READING)
]
Include = Annotated[
    list[str] | None,
    Option(metavar="HEADER", help="Use this column as an attribute.", rich_help_panel=_READING),
]
Exclude = Annotated[
    list[str] | None, Option(metavar="HEADER", help="Do not use this column.", rich_help_panel=_READING)
]
States = Annotated[
    list[str] | None,
    Option(
        metavar="VALUE=run|setup|down",
        help="What a value of the state column means, as in S=setup.",
        rich_help_panel=_READING,
    ),
]
Read = Annotated[
    list[str] | None,
    Option(
        "--read",
        metavar="KEY=VALUE",
        help="Any other key of the reading settings, as in decimal=, or clock=decimal.",
        rich_help_panel=_READING,
    ),
]
NoPools = Annotated[
    bool, Option("--no-pools", help="Do not pool machines that share a queue.", rich_help_panel=_READING)
]
Machines = Annotated[
    list[str] | None, Option(metavar="NAME", help="Watch only these machines.", rich_help_panel=_DETECTION)
]
Threshold = Annotated[
    float | None,
    Option(metavar="N", help="Growth that makes a surge. Unset, it is learnt.", rich_help_panel=_DETECTION),
]
Window = Annotated[
    str | None,
    Option(
        metavar="1h",
        help="The time that growth is measured over. Unset, it is learnt.",
        rich_help_panel=_DETECTION,
    ),
]
FlagFrom = Annotated[
    float | None, Option(metavar="RISK", help="Flag a batch from this risk of a surge, such as 0.3.")
]
Accept = Annotated[
    list[str] | None,
    Option(metavar="ID", help="It is true. An accepted rule fills blanks.", rich_help_panel=REVIEW),
]
Dismiss = Annotated[
    list[str] | None, Option(metavar="ID", help="It is wrong or of no use.", rich_help_panel=REVIEW)
]
Undo = Annotated[list[str] | None, Option(metavar="ID", help="Take a verdict back.", rich_help_panel=REVIEW)]
Note = Annotated[
    str, Option(metavar="TEXT", help="The reason, kept with the verdict.", rich_help_panel=REVIEW)
]
Shift = Annotated[
    list[str] | None,
    Option(
        metavar="HOURS",
        help="Such as 'Mon-Fri 06:00-14:00'. Unset, they are learnt.",
        rich_help_panel=_DETECTION,
    ),
]
