"""A better order for a plan: a quick search proposes one, and the plant model judges it."""
