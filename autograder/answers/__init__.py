"""A student's code as text: archives, notebooks, which file counts, and loading it."""
