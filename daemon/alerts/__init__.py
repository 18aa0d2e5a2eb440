"""Alerts: written to an outbox together with their cause, then sent by each hook at its own pace."""
