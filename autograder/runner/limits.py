"""What one answer may use."""

from dataclasses import dataclass

LOAD_FACTOR = 3  # of the time limit, for loading the file, since imports are slow
SHARE_AFTER_TIMEOUT = 0.25  # of the time limit, for the calls after one has timed out
SHARE_IF_ALL_HANG = 0.03  # of the time limit, after two timeouts and no call that ended
SHARE_FOR_REPAIR = 0.8  # of the answer's budget; the rest is left for running its examples
SCRATCH_MB, SCRATCH_FILES = 64, 1000


@dataclass(frozen=True)
class Limits:
    """As under [limits] in course.toml."""

    call_seconds: float
    cpu_seconds: float
    wall_seconds: float
    memory_mb: int
    output_characters: int
    result_kb: int
