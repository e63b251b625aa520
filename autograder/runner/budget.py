"""How much time is left, for one answer and for a whole run."""

import math
import time
from dataclasses import dataclass, field


@dataclass
class RunBudget:
    """For a platform that ends a run by the clock. `deadline` is a `time.monotonic()`."""

    deadline: float
    answers: int
    _started: int = 0

    def __post_init__(self) -> None:
        # However slow the earlier answers are, each gets at least half of an equal share.
        self._reserved = (self.deadline - time.monotonic()) / self.answers / 2

    def next_deadline(self) -> float:
        self._started += 1
        return self.deadline - self._reserved * max(self.answers - self._started, 0)


@dataclass
class AnswerBudget:
    """Shared by an answer's own runs, the search for its repair, and the proofs of that repair."""

    cpu_seconds: float
    deadline: float = math.inf
    spent: float = 0.0
    began: float = field(default_factory=time.monotonic)

    def cpu_left(self, share: float) -> float:
        return share * self.cpu_seconds - self.spent

    def ends(self, share: float) -> float:
        return self.began + share * (self.deadline - self.began)

    def is_used_up(self, share: float) -> bool:
        return self.cpu_left(share) < 0 or time.monotonic() > self.ends(share)
