"""The search for a few edits that make an answer pass. It runs only in a worker."""
