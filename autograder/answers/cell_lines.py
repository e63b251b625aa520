"""Messages about code that was taken from a notebook, put in terms of its cells."""

import re
from collections.abc import Mapping


def in_terms_of_cells(
    text: str, filename: str, origins: Mapping[int, tuple[int, int]], cell: str = "cell {}"
) -> str:
    """Turn `File "bleu.py", line 40` and the like into `Cell 5, line 3`.

    `origins` is that of the `Extract`, and `cell` says how a cell's number is written.
    """
    file = re.escape(filename)
    places = (
        rf'File "{file}", line (\d+)',
        rf"(?<![\w/]){file}:(\d+)",
        r"\b[Ll]ine (\d+)(?= is still the stub| is not valid| uses )",
        r"(?<=\bat )line (\d+)(?=\))|(?<=\bon )line (\d+)$",  # inside a syntax error's message
    )

    def place(match: re.Match[str]) -> str:
        line = int(next(filter(None, match.groups())))
        if line not in origins:
            return "Your answer" if match[0][0] != "l" else "its last line"
        named = f"{cell.format(origins[line][0])}, line {origins[line][1]}"
        return named if match[0].startswith("line") else named[0].upper() + named[1:]

    text = re.sub("|".join(places), place, text, flags=re.MULTILINE)
    for of_a_file, of_cells in (
        ("The file is not valid", "The cell is not valid"),
        ("While loading, the file", "While loading, your answer"),
        ("is not defined in the file", "is not defined in any cell"),
    ):
        text = text.replace(of_a_file, of_cells)
    return re.sub(rf"`?(?<![\w/]){file}\b`?", "your answer's cell", text)
