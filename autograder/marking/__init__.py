"""Evidence in, diagnosis and score out. Pure functions: nothing here runs an answer."""
