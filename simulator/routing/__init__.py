"""Where a product goes next, learnt from its attributes."""
