"""The SimPy plant model: a door line of our own, or a plant learnt from a log, and what a plan does to it."""
