"""Writing a command's results to files."""

import os
import sys
from pathlib import Path

from pydantic_core import to_json

from simulator.errors import InputError


def to_stdout(target: Path | None) -> bool:
    """Say whether an output was given as `-`."""
    return str(target) == "-"


def write_json(target: Path | None, document: object) -> bool:
    """Write the document if `--json` was given. Return whether standard output is still free for a person."""
    if target is not None:
        write_file(target, to_json(document, indent=1, inf_nan_mode="null") + b"\n")
    return not to_stdout(target)


def write_file(target: Path, content: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    if to_stdout(target):
        sys.stdout.buffer.write(content)
        return
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(content)
            return
        draft = target.resolve().with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.write_bytes(content)
            draft.replace(target.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from None


def check_outputs(outputs: list[Path | None], inputs: list[Path | str | None]) -> None:
    """Refuse, before any long work, an output that has no folder or would replace another file in use."""
    if sum(map(to_stdout, outputs)) > 1:
        raise InputError("two outputs cannot both be standard output; give one of them a file")
    taken = [Path(one).resolve() for one in inputs if one]
    for target in (one for one in outputs if one and not to_stdout(one)):
        if target.resolve() in taken:
            raise InputError(
                f"{target} is named twice; writing it would destroy the other, so choose another name"
            )
        if not target.resolve().parent.is_dir():
            raise InputError(f"cannot write {target}: there is no folder {target.parent}")
        taken.append(target.resolve())
