"""The `[[sources]]` of rows that the service fetches by itself."""

from typing import Literal

from daemon.settings.values import Place, Seconds, Section

Table = Literal["events", "products", "plan"]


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


class FolderSettings(SourceSettings):
    kind: Literal["folder"]
    path: Place
    events: str = "*"  # patterns of file names; plans and products are matched first
    products: str = "*products*"
    plan: str = "plan[!t]*"


AnySource = FolderSettings
