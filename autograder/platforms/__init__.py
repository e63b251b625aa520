"""Other systems that run or hold the grading: nbgrader and Gradescope."""
