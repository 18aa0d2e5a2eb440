"""When a plant and its machines are open: working weeks, calendars, and learning them from a log."""
