"""Running learner code in a worker, under limits and confinement."""
