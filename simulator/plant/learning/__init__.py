"""A plant model from a log alone: how long things take, and how far to trust the result."""
