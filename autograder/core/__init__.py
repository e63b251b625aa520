"""What the self-check and the grader share. It ships in the handout."""
