"""English for messages."""


def plural(count: float, noun: str) -> str:
    """Such as "1 point" and "2.5 points"."""
    return f"{count:g} {noun}" if count == 1 else f"{count:g} {noun}s"
