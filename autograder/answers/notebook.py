"""The answer in a notebook, found without any cell metadata.

From the cells that parse once magics are dropped, keep imports, definitions and constants.
The last definition wins, though never an untouched stub over a written one.
A cell below the exercise's self-check cannot change a name that was in use there.
"""

import ast
import builtins
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from autograder.answers.definitions import changed_by, definitions
from autograder.answers.ipynb import read_notebook
from autograder.answers.syntax import names_bound, parse, top_names, unwritten

_MAGIC = re.compile(r"\s*([%!?]|[\w, ]+=\s*[%!]|(pip|cd|ls|pwd) |[\w.]+\?+\s*$)")
MAX_MAGICS = 200
_CHECK = re.compile(r"""(?m)^(?:selfcheck\.)?check(?:_cells)?\(\s*["'](\w+)["']""")
_NAMED = (ast.FunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Extract:
    source: str
    notes: list[str]
    # For each line of `source`: its cell, counting cells of every kind, and its line there.
    # All three count from 1.
    origins: dict[int, tuple[int, int]] = field(default_factory=dict)
    # The helpers that more than one of the cells that counted defines.
    redefined: list[str] = field(default_factory=list)


def code_cells(text: str, name: str) -> list[str]:
    """The source of every cell, with "" for those that are not code, so that numbers stay true."""
    return [
        re.sub(r"\r\n?", "\n", cell["source"]) if cell.get("cell_type") == "code" else ""
        for cell in read_notebook(text, name)["cells"]
    ]


def defines(source: str, functions: Collection[str]) -> bool:
    """A quick look, which also works on text that does not parse."""
    return bool(re.search(rf"(def|class)\s+({'|'.join(top_names(functions))})\s*[(:]", source))


class Notebook:
    def __init__(self, cells: Sequence[str]) -> None:
        self._statements: dict[ast.stmt, tuple[int, str]] = {}
        self._broken: dict[int, str] = {}
        self._checks = [(n, x) for n, cell in enumerate(cells, 1) for x in _CHECK.findall(cell)]
        for number, cell in enumerate(cells, 1):
            text, tree = _without_magics(cell)
            if tree is None:
                self._broken[number] = text
                continue
            lines = text.split("\n")
            self._statements |= {node: (number, _source(node, lines)) for node in tree.body}

    def extract(self, functions: Collection[str], exercise: str = "") -> Extract | None:
        """One module with these functions and what they need. None if it has none of them."""
        notes, dropped, written = [], set(), False
        defined = [node for node in self._statements if isinstance(node, _NAMED)]
        for function in top_names(functions):
            own = [name for name in functions if top_names([name]) == [function]]
            copies = [node for node in defined if node.name == function]
            worked = [n for n in copies if unwritten(ast.Module([n], []), own) != own]
            written |= bool(worked)
            dropped |= set(copies) - set((worked or copies)[-1:])
            if worked and len(copies) > 1:
                cell = self._statements[worked[-1]][0]
                notes.append(f"{function} is defined {len(copies)} times; cell {cell} counted.")
        broken = {n: text for n, text in self._broken.items() if defines(text, functions)}
        notes += [f"Cell {number} is not valid Python." for number in broken]
        if broken and not written:
            last = max(broken)  # as it is, so that its syntax error is reported
            lines = range(1, broken[last].count("\n") + 2)
            return Extract(broken[last], notes, {line: (last, line) for line in lines})
        if not any(node.name in top_names(functions) for node in defined):
            return None
        body = [node for node in self._statements if node not in dropped]
        body = self._with_own_helpers(self._as_checked(body, functions, exercise), functions)
        # Cells are often run out of order, so imports go first.
        kept = sorted(definitions(ast.Module(body, []), functions), key=_import_rank)
        kept += [n for n in self._statements if _is_written_answer(n, exercise) and n not in kept]
        source, origins = "", {}
        for node in kept:
            cell, text = self._statements[node]
            start = source.count("\n") + 1
            for offset in range(text.count("\n") + 1):
                origins[start + offset] = cell, _first_line(node) + offset
            source += text + ("\n" if _is_import(node) else "\n\n")
        return Extract(source, notes, origins, self._redefined(kept))

    def _redefined(self, kept: list[ast.stmt]) -> list[str]:
        cells: dict[str, set[int]] = {}
        for node in kept:
            for name in () if _is_import(node) else names_bound(node):
                cells.setdefault(name, set()).add(self._statements[node][0])
        return [name for name, own in cells.items() if len(own) > 1]

    def _as_checked(
        self, body: list[ast.stmt], functions: Collection[str], exercise: str
    ) -> list[ast.stmt]:
        """Drop each statement below the self-check that changes a name which was in use there."""
        cells = {node: self._statements[node][0] for node in body}
        wanted = top_names(functions)
        answered = max(cells[n] for n in body if isinstance(n, _NAMED) and n.name in wanted)
        checks = [(cell, name) for cell, name in self._checks if cell >= answered]
        exercise = exercise or next((name for _, name in checks), "")
        if not (checked := max((cell for cell, name in checks if name == exercise), default=0)):
            return body
        seen = {name for node in body if cells[node] <= checked for name in names_bound(node)}
        seen |= {*vars(builtins), "*"}

        def changes_what_was_seen(node: ast.stmt) -> bool:
            if _is_import(node):  # imports go first, so its other names do no harm
                return names_bound(node) <= seen
            return bool((names_bound(node) | changed_by(node)) & seen)

        return [n for n in body if cells[n] <= checked or not changes_what_was_seen(n)]

    def _with_own_helpers(self, body: list[ast.stmt], functions: Collection[str]) -> list[ast.stmt]:
        """Another exercise's cell may use the same name for a helper of its own."""
        cells = {node: self._statements[node][0] for node in body}
        named = {node: node.name for node in body if isinstance(node, _NAMED)}
        own = {cells[node] for node, name in named.items() if name in top_names(functions)}
        taken = {name for node in body if cells[node] in own for name in names_bound(node)}
        needed = {*definitions(ast.Module(body, []), functions)}
        foreign = {cells[node] for node in named if node not in needed} - own
        imports = [node for node in body if cells[node] in own and _is_import(node)]
        imported = {name for node in imports for name in names_bound(node)}

        def clashes(node: ast.stmt) -> bool:
            if cells[node] < min(own) and names_bound(node) & imported:
                return True  # it would undo the answer's own import, which is moved above it
            return cells[node] in foreign and bool(names_bound(node) & taken)

        return [node for node in body if _is_import(node) or not clashes(node)]


def current_cells(history: Sequence[str], functions: Collection[str]) -> list[str]:
    """What a notebook now holds, from all that has been run: an edited cell replaces its past.

    A replaced cell becomes "", so that the others keep the numbers that Jupyter shows.
    """
    cells: list[str] = []
    for cell in history:
        cells = ["" if old and _is_rerun(old, cell, functions) else old for old in cells] + [cell]
    return cells


def _is_rerun(old: str, new: str, functions: Collection[str]) -> bool:
    before, after = ([x.strip() for x in text.split("\n") if x.strip()] for text in (old, new))
    had, has = ({f for f in functions if defines(text, [f])} for text in (old, new))
    same_heading = bool(had) and before[0].startswith('"""') and before[:1] == after[:1]
    similar = SequenceMatcher(None, before, after, autojunk=False).ratio() > 0.6
    return same_heading or similar or (bool(had) and had <= has and after[:1] == before[:1])


def _is_written_answer(node: ast.stmt, exercise: str) -> bool:
    """The string that answers a question on the exercise's page."""
    is_text = isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    return is_text and any(name.startswith(f"answer_{exercise}_") for name in names_bound(node))


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _import_rank(node: ast.stmt) -> int:
    """A sort key: `__future__` imports, then other imports, then the rest."""
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return 0
    return 1 if _is_import(node) else 2


def _source(node: ast.stmt, lines: list[str]) -> str:
    if not hasattr(node, "body"):  # it may share its line with other statements
        own = [line.encode(errors="replace") for line in lines[node.lineno - 1 : node.end_lineno]]
        own[-1] = own[-1][: node.end_col_offset]
        own[0] = own[0][node.col_offset :]
        return b"\n".join(own).decode(errors="replace")
    return "\n".join(lines[_first_line(node) - 1 : node.end_lineno])


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _without_magics(cell: str) -> tuple[str, ast.Module | None]:
    """Only a line that the parser trips on is dropped, so `%` in a string or a sum stays."""
    lines = (textwrap.dedent(cell) if cell.lstrip("\n")[:1].isspace() else cell).split("\n")
    for _ in range(MAX_MAGICS):
        try:
            return "\n".join(lines), parse("\n".join(lines))
        except SyntaxError as error:
            # An apostrophe in a later magic is reported first, and that line is dropped first.
            index = (error.lineno or 0) - 1
            if not 0 <= index < len(lines) or not _MAGIC.match(line := lines[index]):
                break
            lines[index] = line[: len(line) - len(line.lstrip())] + "pass"
    return "\n".join(lines), None
