"""Rows from the messages of an MQTT topic."""
