"""What cells mean: text, numbers and times as people write them, a column at a time."""
