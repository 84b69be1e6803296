"""What a model remembers of its training. It is saved with the model and goes into the card."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Record:
    data: dict[str, Any] = field(default_factory=dict)  # name, credit and terms; never a path
    command: str = ""
    seed: int = 0
    steps: int = 0
    images_seen: int = 0
    seconds: float = 0.0
    hardware: str = ""
    fine_tuned_from: dict[str, Any] = field(default_factory=dict)
    notes: str = ""  # what else a user should know
    scores: dict[str, Any] = field(default_factory=dict)
