"""The two ways from surges to findings and flags. Nothing outside this package asks which one is in use."""

from simulator.methods.classic import ClassicMethod
from simulator.methods.default import DefaultMethod
from simulator.methods.method import Method
from simulator.options import MethodName

METHODS: dict[MethodName, Method] = {"default": DefaultMethod(), "classic": ClassicMethod()}

__all__ = ["METHODS", "Method"]
