"""The plant as a whole: its constraint, and where its lead time goes."""
