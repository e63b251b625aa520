"""`s2s term`: the weeks' output folders as one gradebook. It reads results, and runs no code.

weeks -> people -> totals -> gradebook
"""
