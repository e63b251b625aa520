"""The instructor's own decisions: the roster, due dates, extensions and overrides."""
