"""From rows to the visit table: each product's way, pools of machines, batches and queues."""
