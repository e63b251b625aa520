"""Outside systems. Each has one home, with its file names, sheet and feedback names."""
