"""From rows to surges: working time, visits, queues, and what each machine did with its time."""
