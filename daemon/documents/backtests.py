"""How the flags would have done on a log."""

from pydantic import Field

from daemon.documents.base import Document


class ScoreDocument(Document):
    """The flags of one method, against the batches that started a surge."""

    flagged: int
    right: int
    precision: float | None
    recall: float | None
    accuracy: float | None = Field(description="Null unless a flag was right.")
    false_alarms_a_week: float
    warning_s: float | None = Field(description="The median from a batch's first event to its surge.")


class BacktestDocument(Document):
    """What `backtest --json` writes."""

    every_s: float = Field(description="The length of a period. A mining run may follow each.")
    runs: int = Field(description="The mining runs made. One is skipped while there is little new to learn.")
    batches: int = Field(description="Those that began after the first mining run.")
    jamming: int = Field(description="Those of them that started a surge.")
    methods: dict[str, ScoreDocument]
    by_c: dict[int, ScoreDocument] = Field(
        description="The classic method, by the matches that flag a batch."
    )
