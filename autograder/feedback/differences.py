"""What differs between two results, in the problem's own words."""

import math
from dataclasses import dataclass, replace

from autograder.cases.compare import first_difference
from autograder.cases.source import as_source
from autograder.cases.values import HUGE_INT, Plain, kind_of, parts_of
from autograder.feedback.naming import Place
from autograder.feedback.wording import ordinal, plural, singular

_SEQUENCES = {"list", "tuple"}
_MAX_TO_MATCH = 60
_DEFAULT_ITEMS = {"number": "numbers", "list": "lists", "tensor": "tensors", "str": "strings"}


@dataclass(frozen=True)
class Difference:
    """`expected` and `got` are the part that the sentence is about, which is called `subject`."""

    sentence: str
    expected: Plain
    got: Plain
    subject: str = Place.name


def difference(got: Plain, expected: Plain, place: Place, tolerance: float = 0) -> Difference:
    found = _Comparison(tolerance).of(got, expected, place)
    sentence = found.sentence[:1].upper() + found.sentence[1:]
    return replace(found, sentence=f"{sentence}." if sentence else "")


@dataclass(frozen=True)
class _Comparison:
    """`first_difference` decides what is wrong. This follows it inwards, and finds the words."""

    tolerance: float

    def differ(self, got: Plain, expected: Plain) -> bool:
        return bool(first_difference(got, expected, tolerance=self.tolerance))

    def of(self, got: Plain, expected: Plain, place: Place) -> Difference:
        kinds = {kind_of(got), kind_of(expected)}
        if not self.differ(got, expected):
            found: Difference | str = ""
        elif kinds == {"tensor"}:
            found = self._tensors(got, expected, place)
        elif kinds <= _SEQUENCES:
            found = self._sequences(got, expected, place)
        elif kinds == {"dict"}:
            found = self._dicts(got, expected, place)
        elif kinds == {"sample"}:
            found = first_difference(got, expected, tolerance=self.tolerance) or ""
        elif len(kinds) == 1 or (kind_of(expected) == "number" and _is_scalar(got)):
            found = f"{place.name} should be {_value(expected, place)}, not {_value(got, place)}"
        else:
            found = f"{place.name} should be {_type(expected)}, not {_type(got)}"
        return Difference(found, expected, got, place.name) if isinstance(found, str) else found

    def _inside(self, got: Plain, expected: Plain, place: Place) -> Difference | str:
        """A single value is shown among its neighbours."""
        found = self.of(got, expected, place)
        return found if parts_of(expected) or parts_of(got) else found.sentence

    def _sequences(self, got: Plain, expected: Plain, place: Place) -> Difference | str:
        theirs, ours = parts_of(got), parts_of(expected)
        default = "parts" if kind_of(expected) == "tuple" else "items"
        if ours and default == "items":
            default = _DEFAULT_ITEMS.get(kind_of(ours[0]), default)
        if len(theirs) != len(ours):
            noun = place.items(default)
            count = f"{len(ours)} {singular(noun) if len(ours) == 1 else noun}"
            return f"{place.owner or place.name} should have {count}, not {len(theirs)}"
        at = next(i for i, part in enumerate(ours) if self.differ(theirs[i], part))
        if place.names_parts(len(ours)):
            return self._inside(theirs[at], ours[at], place.part(at))
        return self._order(theirs, ours, place.items(default), place) or self._inside(
            theirs[at], ours[at], place.item(at, default)
        )

    def _tensors(self, got: Plain, expected: Plain, place: Place) -> Difference | str:
        shape = tuple(expected["shape"])
        if tuple(got["shape"]) != shape:
            return f"{place.name} should have shape {shape}, not {tuple(got['shape'])}"
        if got["dtype"] != expected["dtype"]:
            return f"{place.name} should have dtype {expected['dtype']}, not {got['dtype']}"
        theirs, ours = got["tensor"], expected["tensor"]
        # A tensor's numbers have a tolerance of their own, so they are compared as tensors.
        offset = next(i for i in range(len(ours)) if self.differ(_at(got, i), _at(expected, i)))
        should = f"should be {_value(ours[offset], place)}, not {_value(theirs[offset], place)}"
        if not shape:
            return f"{place.name} {should}"
        index = [offset // math.prod(shape[i + 1 :]) % size for i, size in enumerate(shape)]
        noun = "numbers" if len(shape) == 1 else "rows"
        if order := self._order(parts_of(got), parts_of(expected), noun, place):
            return order
        if len(shape) == 1:
            return f"the {ordinal(offset)} number of {place.name} {should}"
        for step in index[:-1]:
            got, expected = parts_of(got)[step], parts_of(expected)[step]
        row = f"{ordinal(index[0])} row" if len(shape) == 2 else f"row at {index[:-1]}"
        inner = place.called(f"the {row} of {place.name}")
        sentence = self._order(parts_of(got), parts_of(expected), "numbers", inner)
        sentence = sentence or f"the {ordinal(index[-1])} number in {inner.name} {should}"
        return Difference(sentence, expected, got, inner.name)

    def _dicts(self, got: Plain, expected: Plain, place: Place) -> Difference | str:
        for key, wanted in expected["dict"]:
            found = [value for other, value in got["dict"] if not self.differ(other, key)]
            if not found:
                return f"{place.name} should have the key {_value(key, place)}"
            if not self.differ(found[0], wanted):
                continue
            # A probe names what it saw with the keys of its outermost dict.
            if place.name == Place.name and isinstance(key, str):
                name = f"the {key}" if key.startswith("gradient of ") else key
                return self.of(found[0], wanted, place if key == "result" else place.called(name))
            inner = place.called(f"the value for {_value(key, place)} in {place.name}")
            return self._inside(found[0], wanted, inner)
        count = plural(len(expected["dict"]), "key")
        return f"{place.name} should have {count}, not {len(got['dict'])}"

    def _order(self, theirs: list[Plain], ours: list[Plain], items: str, place: Place) -> str:
        """Empty unless the two hold the same things."""
        wrong = [i for i, part in enumerate(ours) if self.differ(theirs[i], part)]
        if not 0 < len(wrong) <= _MAX_TO_MATCH:
            return ""
        went: list[int] = []
        for i in wrong:
            free = (j for j in wrong if j not in went and not self.differ(theirs[j], ours[i]))
            if (to := next(free, None)) is None:
                return ""
            went.append(to)
        is_reversed = len(ours) > 2 and not self.differ(theirs[::-1], ours)
        return (
            f"{place.owner or place.name} has the right {items}, but in "
            f"{'reverse' if is_reversed else 'the wrong'} order: the one that should come "
            f"{ordinal(wrong[0])} comes {ordinal(went[0])} in yours"
        )


def _at(tensor: Plain, offset: int) -> Plain:
    return {**tensor, "tensor": [tensor["tensor"][offset]], "shape": []}


def _is_scalar(value: Plain) -> bool:
    return kind_of(value) == "tensor" and not value["shape"]


def _value(value: Plain, place: Place) -> str:
    if place.is_token and type(value) is int:
        name = place.token_names.get(value)
        return f"{name} (id {value})" if name else f"id {value}"
    return as_source(value["tensor"][0] if _is_scalar(value) else value, digits=6)[:200]


def _type(value: Plain) -> str:
    kind = kind_of(value)
    if kind == "tensor":
        name = "NumPy array" if "." in value["dtype"] else "tensor"
        return f"a {name} of shape {tuple(value['shape'])}"
    if kind == "other" and value["other"] == HUGE_INT:
        return "a very large integer"
    if kind == "other":
        return f"an object of type {value['other'][:60]}"
    return {"None": "None", "str": "a string"}.get(kind, f"a {kind}")
