"""The factory: logs, visits, queues, surges, findings, flags and the plant model."""
