"""What a function's docstring calls the parts of its result.

    returns: B beams, each up to k hypotheses (tokens, log-probability), best first
    ids:     EOS = 2

A plural names the items of a list, and ", each" goes one list deeper. Names in brackets are the
parts of a tuple. Without any of this, the words are "item", "part" and "number".
"""

import ast
import re
from dataclasses import dataclass, field, replace

from autograder.answers.syntax import functions_in, parse
from autograder.feedback.wording import ordinal, singular


@dataclass(frozen=True)
class Place:
    """Somewhere in a result: what to call it, and what is known of the things inside it."""

    name: str = "the result"
    # For each depth of list, from this one inwards: its items, and whether the best comes first.
    lists: tuple[tuple[str, bool], ...] = ()
    parts: tuple[str, ...] = ()
    token_names: dict[int, str] = field(default_factory=dict)
    # What holds this, where naming both would be clumsy: "the first token of the best hypothesis".
    owner: str = ""
    is_token: bool = False

    def items(self, default: str) -> str:
        return self.lists[0][0] if self.lists else default

    def item(self, index: int, default: str) -> "Place":
        noun, rank = singular(self.items(default)), ordinal(index)
        if self.lists and self.lists[0][1]:
            rank = f"{rank}-best" if index else "best"
        owner = self.owner or self.name
        of = "" if self.lists and owner == Place.name else f" of {owner}"
        name = f"the {rank} {noun}{of}"
        parts = self.parts if self.lists else ()
        return Place(name, self.lists[1:], parts, self.token_names, is_token=noun == "token")

    def names_parts(self, count: int) -> bool:
        return not self.lists and len(self.parts) == count

    def part(self, index: int) -> "Place":
        phrase = self.parts[index].removeprefix("the ")
        if self.name == Place.name:
            return self.called(f'the returned "{phrase}"')
        if not (noun := _plural_in(phrase)):
            return self.called(f"the {phrase} of {self.name}")
        inside = self.called(f"the {noun} of {self.name}")
        return replace(inside, lists=((noun, False),), owner=self.name)

    def called(self, name: str) -> "Place":
        return Place(name, token_names=self.token_names)


def result_of(stub: str, function: str) -> Place:
    docstring = ast.get_docstring(functions_in(parse(stub))[function]) or ""
    ids = re.findall(r"(\w+) = (\d+)", _entry(docstring, "ids"))
    lists, parts = [], list[str]()
    for level in _entry(docstring, "returns").split(", each "):
        if noun := _plural_in(re.split(r"[(,]", level)[0]):
            lists.append((noun, "best first" in level))
        if bracketed := re.search(r"\(([^()]+, [^()]+)\)", level):
            parts = bracketed[1].split(", ")
        if parts or not noun:
            break
    names = {int(number): name for name, number in ids}
    return Place(lists=tuple(lists), parts=tuple(parts), token_names=names)


def _entry(docstring: str, label: str) -> str:
    """With the indented lines that continue it."""
    found = re.search(rf"(?mi)^( *){label}: *(.*(?:\n\1 +\S.*)*)", docstring)
    return " ".join(found[2].split()) if found else ""


def _plural_in(phrase: str) -> str:
    words = (word for word in phrase.split() if re.fullmatch(r"[a-z][a-z-]{2,}", word))
    return next((word for word in words if singular(word) != word), "")
