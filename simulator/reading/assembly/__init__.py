"""What relates rows to each other: repeats, starts and their ends, products and their attributes."""
