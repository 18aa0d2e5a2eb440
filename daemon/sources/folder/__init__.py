"""The watched folder: logs, products and plans that are dropped in, grow, or are rotated. It only reads."""
