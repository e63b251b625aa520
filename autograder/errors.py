"""The errors that are meant for people."""


class KitError(Exception):
    """Bad input or set-up. The message names the cause, and is shown without a traceback."""


class RuleBroken(Exception):
    """Raised by a probe that sees an answer break a rule, whatever it returns.

    The message finishes the sentence "Your function ...".
    """
