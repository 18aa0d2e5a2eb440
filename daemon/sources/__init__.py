"""Where the service fetches rows. A new kind needs its settings, a file here and a line in kinds.py."""
