"""The API, and the guards and sessions that it shares with the pages."""
