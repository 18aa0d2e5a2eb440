"""Settling, from a first sample, how a table is to be read."""
