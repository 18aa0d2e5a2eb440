"""Sudden growth of a queue: detecting it, and what is usual for a machine."""
