"""Ids that come round again: carriers, serial numbers, batches that are numbered from 1 each day."""
