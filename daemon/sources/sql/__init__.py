"""Rows from a query on the factory's database."""
