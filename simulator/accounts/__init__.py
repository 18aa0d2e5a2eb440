"""What became of each visit's time: work, set-up, stops, and each kind of waiting."""
