"""From rows to queues: working time, visits, batches, and what each machine did with its time."""
