"""`s2s review`: the pages on which people mark what the kit cannot judge.

    s2s grade -> review.sqlite -> pages -> decisions.sqlite -> s2s grade again

The server runs no learner code and writes no grade. It adds to the log of decisions, and `updating`
then repeats the last run in another process, which applies them as any run does.
"""
