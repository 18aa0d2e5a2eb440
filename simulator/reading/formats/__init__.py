"""File formats. Each turns bytes into tables; none knows what the cells mean."""
