"""Where a product goes next, learnt from its attributes and from where it has been."""
