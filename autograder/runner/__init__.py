"""Running an answer in workers, within limits: for the self-check, grading and repair."""
