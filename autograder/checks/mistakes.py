"""Known mistakes, each a small edit to the reference."""

from collections.abc import Iterator

from autograder.core.errors import KitError


class Mistake:
    """A wrong answer with a name, the criterion it must lose, and words for the student.

    Each form maps pieces of the reference to what replaces them. Give several forms when
    people make the mistake in ways that behave differently.
    """

    def __init__(self, name: str, loses: str, explanation: str, *forms: dict[str, str]) -> None:
        if not forms:
            raise KitError(f"the mistake {name} has no edit")
        self.name = name
        self.loses = loses
        self.explanation = explanation
        self.forms = forms

    def sources(self, reference: str) -> Iterator[str]:
        for form in self.forms:
            source = reference
            for old, new in form.items():
                if (count := source.count(old)) != 1:
                    raise KitError(
                        f"the mistake {self.name} replaces {old!r}, "
                        f"which is in the reference {count} times instead of once"
                    )
                source = source.replace(old, new)
            yield source
