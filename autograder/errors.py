"""The errors that are meant for people."""


class KitError(Exception):
    """Bad input or set-up. The message names the cause, and is shown without a traceback."""


class RuleBroken(Exception):
    """Raise this in a probe that sees an answer break a rule, whatever the answer returns.

    The message finishes the sentence "Your function ...".

    >>> def observe(function, args, watch):
    ...     result = function(*args)
    ...     if result is args[0]:
    ...         raise RuleBroken("returned its argument, and not a copy")
    ...     return result
    >>> observe(lambda items: items, [[1, 2]], watch="")
    Traceback (most recent call last):
    autograder.errors.RuleBroken: returned its argument, and not a copy
    """
