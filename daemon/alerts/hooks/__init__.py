"""The kinds of hook. A new one needs its settings, a file here and a line in kinds.py."""
