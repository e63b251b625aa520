"""Solution markers, as nbgrader writes them, and the stub that they leave."""

import ast
from pathlib import Path

from autograder.answers.syntax import functions_in, parse, try_parse
from autograder.errors import KitError

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"


def solution_regions(source: str, path: Path) -> list[range]:
    """The line indices of each marked region, markers included."""
    regions: list[range] = []
    start: int | None = None
    for index, line in enumerate(source.split("\n")):
        marker = line.strip()
        if marker == BEGIN and start is None:
            start = index
        elif marker == END and start is not None:
            regions.append(range(start, index + 1))
            start = None
        elif marker in (BEGIN, END):
            raise KitError(f"{path}, line {index + 1}: {marker} has no partner.")
        elif marker.startswith("#") and marker.lstrip("# ").upper() in (BEGIN[4:], END[4:]):
            # Ignoring a mistyped pair would release the solution between them.
            raise KitError(f"{path}, line {index + 1}: write exactly '{BEGIN}' or '{END}'.")
    if start is not None:
        raise KitError(f"{path}, line {start + 1}: {BEGIN} has no {END}.")
    if not regions:
        raise KitError(f"{path} has no {BEGIN} marker, so its stub would be the solution.")
    return regions


def unmarked(source: str) -> str:
    lines = source.splitlines(keepends=True)
    return "".join(line for line in lines if line.strip() not in (BEGIN, END))


def make_stub(source: str, path: Path) -> str:
    """A region inside a function becomes a placeholder. One around whole functions just goes."""
    lines = source.split("\n")
    tree = try_parse(source)
    functions = functions_in(tree).values() if tree else ()
    for region in reversed(solution_regions(source, path)):
        first = lines[region.start]
        indent = first[: len(first) - len(first.lstrip())]
        stop = region.stop
        hides = not indent or any(f.lineno - 1 in region for f in functions)
        while hides and stop < len(lines) - 1 and not lines[stop].strip():
            stop += 1
        placeholder = [f"{indent}# YOUR CODE HERE", f"{indent}raise NotImplementedError()"]
        ends_a_class = indent and stop < len(lines) and lines[stop][:1].strip()
        gap = [""] if ends_a_class else []
        lines[region.start : stop] = gap if hides else placeholder
    return "\n".join(lines).rstrip() + "\n"


def graded_functions(source: str, path: Path) -> dict[str, list[str]]:
    """The functions and methods that students write, each with its parameters' names."""
    try:
        tree = parse(make_stub(source, path), str(path))
        parse(source, str(path))
    except SyntaxError as error:
        raise KitError(f"{path} or its stub is not valid Python: {error}.") from None
    functions = {
        name: [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
        for name, node in functions_in(tree).items()
        if "raise NotImplementedError()" in ast.unparse(node)
    }
    if not functions:
        raise KitError(f"{path} has no solution markers inside a top-level function or a method.")
    return functions
