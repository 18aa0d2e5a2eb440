"""The errors that users are meant to see."""


class InputError(Exception):
    """A file, row or setting that cannot be used. The message says where, what, and what would work."""


class TooMuch(InputError):
    """The input is beyond a limit, and would work in smaller parts."""


class Unclear(InputError):
    """The input can be taken in several ways. `choice` names the option that would settle it."""

    def __init__(self, message: str, choice: str) -> None:
        super().__init__(message)
        self.choice = choice
