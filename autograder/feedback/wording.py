"""English for messages."""

_ORDINALS = (
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
)  # fmt: skip
# The first that fits counts. "loss", "axis" and "corpus" are no plurals.
_PLURAL_ENDINGS = {
    "theses": "thesis", "indices": "index", "matrices": "matrix", "ies": "y", "sses": "ss",
    "tches": "tch", "xes": "x", "ss": "ss", "is": "is", "us": "us", "as": "as", "s": "",
}  # fmt: skip


def plural(count: float, noun: str) -> str:
    """Such as "1 point" and "2.5 points"."""
    return f"{count:g} {noun}" if count == 1 else f"{count:g} {noun}s"


def ordinal(index: int) -> str:
    """The place of an index that counts from 0: "first", "second", and from "11th" in digits."""
    if index < len(_ORDINALS):
        return _ORDINALS[index]
    place = index + 1
    ending = {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{'th' if place % 100 in (11, 12, 13) else ending}"


def singular(noun: str) -> str:
    for ending, replacement in _PLURAL_ENDINGS.items():
        if noun.endswith(ending):
            return noun.removesuffix(ending) + replacement
    return noun
