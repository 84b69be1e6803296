"""What a user gave, turned into the arrays that a generator takes. No framework."""

from zoo.conditions.base import Condition, Inputs
from zoo.conditions.classes import ClassCondition

__all__ = ["ClassCondition", "Condition", "Inputs"]
