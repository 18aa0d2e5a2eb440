"""Keeping queues, surges and their causes in step with the stored rows."""
