"""Queues as they stand now, while the log still lacks the rows of the products that wait."""
