"""Sending the alerts of the store's outbox, through hooks."""
