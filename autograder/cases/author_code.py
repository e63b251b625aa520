"""An author's functions that travel with a case, as source. An answer's code never comes here."""

import math
import traceback
from collections.abc import Callable
from functools import cache
from typing import Any

from autograder.cases.values import Plain, decode

_FILENAME = "<check>"


@cache
def compiled(source: str) -> Callable[..., Any]:
    names = {name: __import__(name) for name in ("torch", "numpy", "pytest") if name in source}
    known: dict[str, Any] = {"math": math, **names}
    exec(compile(source, _FILENAME, "exec"), known)
    return known[source.removeprefix("def ").partition("(")[0]]


def assertion_error(result: Plain, source: str, args: list[Plain]) -> str | None:
    """Why the test refuses this result, or None. It gets a copy that is made of plain data."""
    try:
        compiled(source)(decode(result), *decode(args))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest.fail raises no Exception
        lines = [
            f.lineno or 1
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename == _FILENAME
        ]
        where = f" at `{source.splitlines()[lines[0] - 1].strip()}`" if lines else ""
        why = str(error) if type(error) is AssertionError else f"{type(error).__name__}: {error}"
        return f"result fails the check{where}. {why[:300]}".rstrip()
    return None
