"""What a user typed, turned into the arrays that a generator takes. NumPy only."""

from zoo.conditions.classes import ClassCondition

__all__ = ["ClassCondition"]
