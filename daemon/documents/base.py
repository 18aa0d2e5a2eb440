"""What all documents have in common: how they are filled, and how they write times and figures."""

from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, WithJsonSchema

from simulator.wording import moment


@lru_cache(maxsize=4096)
def iso(time: float, timezone: str) -> str:
    """Return a time as ISO 8601 in the plant's zone, to the second."""
    return moment(round(time), timezone).isoformat()


def number(value: float) -> float:
    """Return a whole number without its point, and any other to three places."""
    return int(value) if value == int(value) else round(float(value), 3)


def _as_time(time: float | str, info: ValidationInfo) -> str:
    return time if isinstance(time, str) else iso(time, (info.context or {})["zone"])


Time = Annotated[str, BeforeValidator(_as_time), WithJsonSchema({"type": "string", "format": "date-time"})]
Number = Annotated[int | float, BeforeValidator(number), WithJsonSchema({"type": "number"})]
Whole = Annotated[int, BeforeValidator(lambda value: round(value))]


class Document(BaseModel):
    """A JSON object, with exactly the fields that it declares."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        from_attributes=True,
        defer_build=True,  # a command builds only the few that it writes
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def of(cls, *sources: object, zone: str | None = None, **given: Any) -> Self:
        """Fill each field that is not `given` from the first source with an attribute of its name.

        Times may be seconds since 1970, and are then written in the `zone`.

        >>> from types import SimpleNamespace
        >>> class Job(Document):
        ...     start: Time
        ...     took_s: Whole
        >>> Job.of(SimpleNamespace(start=0.0), zone="Europe/Prague", took_s=59.7)
        Job(start='1970-01-01T01:00:00+01:00', took_s=60)
        """
        for source in sources:
            missing = [name for name in cls.model_fields if name not in given]
            given |= {name: getattr(source, name) for name in missing if hasattr(source, name)}
        return cls.model_validate(given, context={"zone": zone})
