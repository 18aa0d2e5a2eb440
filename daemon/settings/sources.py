"""The `[[sources]]` of rows that the service fetches by itself."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from daemon.settings.values import Seconds, Secret, Section, SettingsPath

TableKind = Literal["events", "products", "plan"]
_SQL_TEXT = re.compile(r"""--.*|/\*(?s:.*?)\*/|'[^']*'|"[^"]*"|`[^`]*`""")  # comments and what is quoted
_NO_PASSWORD = 'a password does not go in this file; write password = { env = "NAME" }'


class SourceSettings(Section):
    """What every kind of source has."""

    kind: str
    name: str | None = None
    every: Seconds = 5
    silent_after: Seconds | None = None  # in working time; unset, it follows the plant's pace

    @property
    def label(self) -> str:
        """Its name on pages and in metrics, under which its position is stored."""
        return self.name or self.kind

    @property
    def title(self) -> str:
        """What a message calls it."""
        return f"the source {self.label}"


class FolderSettings(SourceSettings):
    """A folder whose files are read as they come or grow."""

    kind: Literal["folder"]
    path: SettingsPath
    events: str = "*"  # patterns of file names; plans and products are matched first
    products: str = "*products*"
    plan: str = "*plan[!te]*"


class SqlSettings(SourceSettings):
    """A query that is run again and again."""

    kind: Literal["sql"]
    url: str | Secret
    password: Secret | None = None
    query: str
    table: TableKind = "events"
    cursor: str | None = None  # a column that grows with each new or changed row
    order_by: tuple[str, ...] = ()  # for a query without a cursor
    timeout: Seconds = 120

    @model_validator(mode="before")
    @classmethod
    def _reads_whole_results_less_often(cls, given: Any) -> Any:
        return {"every": "1m"} | given if isinstance(given, dict) and "cursor" not in given else given

    @field_validator("url")
    @classmethod
    def _holds_no_password(cls, url: str | Secret) -> str | Secret:
        if isinstance(url, str) and re.search(r"://[^/:]*:.*@|(password|pwd)(=|%3d)", url, re.IGNORECASE):
            raise ValueError(_NO_PASSWORD)
        return url

    @field_validator("query")
    @classmethod
    def _only_reads(cls, query: str) -> str:
        """Return it without the semicolon at its end."""
        code = _SQL_TEXT.sub(lambda found: " " * len(found[0]), query)
        statement, semicolon, rest = code.partition(";")
        if rest.strip() or not re.match(r"[(\s]*(select|with)\b", statement, re.IGNORECASE):
            raise ValueError("it should be one SELECT statement")
        return query[: len(statement)] if semicolon else query

    @model_validator(mode="after")
    def _has_one_order(self) -> Self:
        if self.table == "plan" and (self.cursor or not self.order_by):
            raise ValueError('a plan is read whole and in order: set no cursor, but order_by = ["COLUMN"]')
        if self.cursor and self.order_by:
            raise ValueError("rows are read in the order of the cursor; leave order_by out")
        return self


class MqttSettings(SourceSettings):
    """A topic at an MQTT broker."""

    kind: Literal["mqtt"]
    url: str
    topic: str
    table: TableKind = "events"
    username: str | None = None
    password: Secret | None = None
    ca_file: SettingsPath | None = None
    client_id: str | None = None
    version: Literal["5", "3.1.1"] = "5"
    every: Seconds = 1

    @field_validator("url")
    @classmethod
    def _is_a_broker(cls, url: str) -> str:
        if "@" in url:
            raise ValueError(f"a login goes under username, and {_NO_PASSWORD}")
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("mqtt", "mqtts") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.path.strip("/"):
            raise ValueError("it is not an address like mqtt://broker:1883 or mqtts://broker:8883")
        return url

    @field_validator("topic")
    @classmethod
    def _is_a_filter(cls, topic: str) -> str:
        level = r"(\+|\{[^/{}]+\}|[^/+#{}]*)"
        if not topic or not re.fullmatch(rf"({level}/)*({level}|#)", topic):
            raise ValueError(f"{topic!r} is not a topic like plant/events, plant/# or plant/{{machine}}/done")
        if topic.startswith("$share/") and not re.match(r"\$share/[^/+#{}]+/.", topic):
            raise ValueError(f"{topic!r} is not a shared topic like $share/GROUP/plant/events")
        return topic

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.ca_file and urlsplit(self.url).scheme != "mqtts":
            raise ValueError("ca_file is for an encrypted connection; begin the url with mqtts://")
        return self


AnySource = Annotated[FolderSettings | SqlSettings | MqttSettings, Field(discriminator="kind")]
