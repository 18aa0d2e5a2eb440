"""What a user can say about their files."""

import codecs
from collections.abc import Iterable
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, field_validator

from simulator.reading.vocabulary import DETAIL_HEADERS, ROLES

DateOrder = Literal["dmy", "mdy", "ymd"]
StateName = Literal["run", "setup", "down"]
Shape = Literal["rows", "grouped", "named", "wide"]
Unit = Literal["s", "min", "h"]


class Decided(BaseModel):
    """What a first sample of a log has settled, for all later rows. Columns go by their `header_key`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    seen: tuple[str, ...] = ()  # the columns that have been looked at
    roles: dict[str, str] = {}  # column -> the role that its values gave it
    unfit: tuple[str, ...] = ()  # columns whose values speak against the role that their header suggests
    decimal: Literal[".", ","] | None = None  # for a column that does not show its own
    unstarted: tuple[str, ...] = ()  # statuses such as Open, where they mark work that has not begun
    dated: tuple[str, ...] = ()  # machines whose rows have no time of day, while others' do


class ReadOptions(BaseModel):
    """How to read logs, products files and plans. What is unset is worked out from the file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    timezone: str | None = None  # of times without an offset; unset, they are taken as written
    columns: dict[str, str] = {}  # role -> header
    date_order: DateOrder | None = None
    time_format: str | None = None  # a strptime pattern, for times that are not recognised
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None  # of text files that are not Unicode
    sheet: str | None = None
    products_sheet: str | None = None
    include: tuple[str, ...] = ()  # columns that are attributes, whatever they look like
    exclude: tuple[str, ...] = ()
    groups: dict[str, tuple[str, ...]] = {}  # work centre -> the machines that share its queue
    pools: bool = True  # whether machines outside `groups` are pooled where the log shows one queue
    reused_ids: bool = True  # whether the id of a finished product that comes again is a new product
    hide_people: bool = False  # replace the names of operators and others by pseudonyms
    states: dict[str, StateName] = {}  # what the values of the state column mean
    shape: Shape | None = None  # how the log differs from a row for each product at each machine
    clock: Literal["minutes", "decimal"] | None = None  # whether 8.25 is 08:25 or 08:15
    duration_unit: Unit | None = None
    keep_dates: bool = False  # use the rows of machines that record only dates
    decided: Decided = Decided()  # kept by the program

    @property
    def marks(self) -> tuple[str | None, str | None]:
        """The decimal mark that the user set, and the one that is usual in the file."""
        return self.decimal, self.decided.decimal

    @property
    def without_role(self) -> tuple[str, ...]:
        """The columns that the user has put to another use, and that get no role by guessing."""
        details = (header for role, header in self.columns.items() if role in DETAIL_HEADERS)
        return (*self.include, *self.exclude, *details)

    def stated_pools(self, machines: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """Return the groups, and with pools switched off, a pool of one for each other machine."""
        grouped = {name for members in self.groups.values() for name in members}
        return {name: (name,) for name in machines if not self.pools and name not in grouped} | self.groups

    def changed(self, **changes: object) -> "ReadOptions":
        """Return a copy with some options changed. They are not validated."""
        return self.model_copy(update=changes)

    def with_decided(self, **decisions: object) -> "ReadOptions":
        """Return a copy with some fields of `decided` changed."""
        return self.changed(decided=self.decided.model_copy(update=decisions))

    def for_products(self) -> "ReadOptions":
        """Return the options for a products file or a plan, without what was decided of the log's columns."""
        return self.changed(sheet=self.products_sheet, decided=Decided(decimal=self.decided.decimal))

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name if name is None else ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone like Europe/Prague or UTC") from None

    @field_validator("date_order", "shape", "clock", "duration_unit", mode="before")
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                "a".encode(name)  # also refuses codecs that are not for text
                return codecs.lookup(name).name
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not an encoding like utf-8 or cp1250") from None
        return None

    @field_validator("time_format")
    @classmethod
    def _names_a_year(cls, pattern: str | None) -> str | None:
        if pattern is not None and "%y" not in pattern.lower():
            raise ValueError(f"{pattern!r} is not a pattern with a year, like %d.%m.%Y %H:%M")
        return pattern

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: dict[str, str]) -> dict[str, str]:
        columns = {role.strip().lower(): header for role, header in columns.items()}
        roles = (*ROLES, "duration", *DETAIL_HEADERS)
        if unknown := [role for role in columns if role not in roles]:
            raise ValueError(f"{unknown[0]!r} is not a role; the roles are {', '.join(roles)}")
        return columns

    @field_validator("groups")
    @classmethod
    def _one_group_each(cls, groups: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        seen: dict[str, str] = {}
        for group, machines in groups.items():
            for machine in machines:
                if (other := seen.setdefault(machine.casefold(), group)) != group:
                    raise ValueError(f"{machine!r} is in both {other!r} and {group!r}; keep it in one")
        return groups
