"""The student's side: the self-check and its commands. It ships in the handout."""
