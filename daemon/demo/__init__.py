"""The demos: SimPy plays a factory that posts its rows and plans to the real service."""
