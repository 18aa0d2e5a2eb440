"""The one error that users are meant to see."""


class InputError(Exception):
    """A file, row or setting that cannot be used. The message says where, what, and what would work."""
