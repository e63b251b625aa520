"""Tables as spreadsheets save them. Every cell is read as text."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import pairwise, product
from pathlib import Path

from autograder.errors import KitError
from autograder.files import decode

DELIMITERS = ",;\t|"
MAX_TABLE_MB = 20
# A heading may come this far down, below titles and notes.
MAX_PREAMBLE = 20
Columns = Mapping[str, Collection[str]]
Cells = list[list[str]]
_TOTALS = re.compile(
    r"(grand |class |sub ?)?(totals?|sum|average|mean|median|count)( students)?|gesamt|summe|totaal"
)


@dataclass(frozen=True)
class Row:
    """`cells` holds every value under each known column; a roster may have several ids."""

    where: str
    cells: dict[str, list[str]]
    headings: dict[str, list[str]]

    def __getitem__(self, column: str) -> str:
        return next(filter(None, self.cells.get(column, ())), "")

    def error(self, cause: str) -> KitError:
        return KitError(f"{self.where}: {cause}")


@dataclass(frozen=True)
class CsvText:
    """`records` holds each row exactly as it was written."""

    rows: list[list[str]]
    records: list[str]
    delimiter: str
    encoding: str


def tidy(cell: str) -> str:
    """Without the spaces, invisible marks and text guards that spreadsheets leave."""
    cell = unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", cell))
    cell = " ".join(cell.split())
    guarded = re.fullmatch(r"=\"(.*)\"|'([=+\-@0-9].*)", cell)
    return (guarded[1] or guarded[2] or "") if guarded else cell


def heading(cell: str) -> str:
    return re.sub(r"[\W_]+", " ", cell.casefold()).strip()


def is_totals_row(cells: Sequence[str]) -> bool:
    """Whether it has nothing but numbers and a word such as Total."""
    words = [heading(cell) for cell in cells if any(map(str.isalpha, cell))]
    return len(words) == 1 and bool(_TOTALS.fullmatch(re.sub("[0-9]", "", words[0]).strip()))


def read_limited(path: Path) -> bytes:
    if not path.is_file():
        raise KitError(f"{path} does not exist, or is not a file.")
    if path.stat().st_size > MAX_TABLE_MB * 2**20:
        raise KitError(f"{path} is larger than the limit of {MAX_TABLE_MB} MB.")
    return path.read_bytes()


def read_table(
    path: Path, columns: Columns, required: Sequence[str], warnings: list[str]
) -> list[Row]:
    """`columns` gives each column's accepted headings, best first. Other columns are ignored.

    Each entry of `required` lists columns that are enough, such as "student due".
    A workbook gives the rows of all its tabs.
    """
    data = read_limited(path)
    if data.startswith(b"PK"):
        tabs = {place: [grid] for place, grid in _worksheets(data, path).items()}
    else:
        tabs = {str(path): _csv_readings(data, path, warnings)}
    tables = {place: _table(place, grids, columns, required) for place, grids in tabs.items()}
    wanted = " or ".join(needed.replace(" ", ", ") for needed in required)
    if all(rows is None for rows in tables.values()):
        raise KitError(f"{path} needs a row of headings that has: {wanted}.")
    for place in (place for place, rows in tables.items() if rows is None):
        if not _is_prose(tabs[place][0]):
            raise KitError(
                f"{place} needs a row of headings that has: {wanted}. "
                "If it is not part of this table, move it to another workbook."
            )
        warnings.append(f"{place} was taken for notes, and was not read.")
    return [row for rows in tables.values() for row in rows or ()]


def _is_prose(grid: Cells) -> bool:
    """One cell to a row, and not a list of ids."""
    filled = [[cell for cell in row if cell.strip()] for row in grid]
    texts = [cell for row in filled for cell in row]
    return all(len(row) < 2 for row in filled) and any(" " in text.strip() for text in texts)


def _table(
    place: str, readings: Sequence[Cells], columns: Columns, required: Sequence[str]
) -> list[Row] | None:
    """None if no reading has the headings."""
    for needed, grid in product(required, readings):
        for start, cells in enumerate(grid[:MAX_PREAMBLE]):
            found = [heading(cell) for cell in cells]
            places = {
                column: [i for name in names for i, text in enumerate(found) if text == name]
                for column, names in columns.items()
            }
            if all(places[column] for column in needed.split()):
                return list(_rows(place, grid, start, places))
    return None


def _rows(place: str, grid: Cells, start: int, places: dict[str, list[int]]) -> Iterator[Row]:
    headings = [heading(cell) for cell in grid[start]]
    for index in (index for indices in places.values() for index in indices):
        if headings.count(headings[index]) > 1:
            raise KitError(f"{place} has two columns called {grid[start][index]!r}.")
    titles = {column: [headings[i] for i in at] for column, at in places.items()}
    for number, raw in enumerate(grid[start + 1 :], start + 2):
        cells = [tidy(cell) for cell in raw] + [""] * (len(headings) - len(raw))
        own = {column: [cells[i] for i in at] for column, at in places.items()}
        row = Row(f"{place}, row {number}", own, titles)
        repeated = [heading(cell) for cell in raw] == headings
        if not any(cells) or repeated or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[len(headings) :]):
            raise row.error("it has more cells than headings. Put quotes around text with commas.")
        yield row


def read_csv(data: bytes, path: Path, warnings: list[str]) -> list[CsvText]:
    """A reading for each delimiter, the likeliest first."""
    text, encoding = decode(data, str(path))
    if not encoding.startswith(("utf", "ascii")):
        warnings.append(f"{path} is not Unicode, and was read as {encoding}. Check the names.")
    lines, readings = io.StringIO(text, newline="").readlines(), []
    for delimiter in DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, row) for row in reader]
        except csv.Error as error:
            raise KitError(f"{path} is not a table that can be read: {error}.") from None
        records = ["".join(lines[start:end]) for start, end in pairwise([0, *dict(rows)])]
        readings.append(CsvText([row for _, row in rows], records, delimiter, encoding))
    return sorted(readings, key=lambda reading: -sum(len(row) > 1 for row in reading.rows))


def _csv_readings(data: bytes, path: Path, warnings: list[str]) -> list[Cells]:
    readings = read_csv(data, path, warnings)
    # An open quotation would swallow a line that came after it.
    ending = io.StringIO("".join(readings[0].records[-1:]) + "\nend", newline="")
    *_, last = csv.reader(ending, delimiter=readings[0].delimiter, skipinitialspace=True)
    if last != ["end"]:
        raise KitError(f"{path}, row {len(readings[0].rows)}: a quotation mark is never closed.")
    return [reading.rows for reading in readings]


def _worksheets(data: bytes, path: Path) -> dict[str, Cells]:
    """The tabs that are not empty, by what a message should call them."""
    from openpyxl import load_workbook

    def text(value: object, shown_as: str | None) -> str:
        if isinstance(value, datetime) and value.time() == time() and "h" not in (shown_as or ""):
            return value.date().isoformat()
        if isinstance(value, int) and re.fullmatch("0+", shown_as or ""):
            return str(value).zfill(len(shown_as or ""))  # 7, formatted to show as 007
        if isinstance(value, int | float) and "%" in (shown_as or ""):
            return f"{100 * value:g}%"
        return "" if value is None else str(value)

    try:
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        grids = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state a size that is too small
            rows = [[text(c.value, c.number_format) for c in row] for row in sheet.iter_rows()]
            if any(map(any, rows)):
                grids[sheet.title] = rows
        hidden = [s.title for s in book.worksheets if s.sheet_state != "visible"]
    except Exception as error:  # openpyxl has no one class for a damaged file
        raise KitError(f"{path} is neither CSV nor .xlsx ({error}). Save it as one.") from None
    if unseen := [title for title in hidden if title in grids]:
        raise KitError(f"{path} has rows on the hidden tab {unseen[0]!r}. Show it, or delete it.")
    if len(grids) == 1:
        return {str(path): grid for grid in grids.values()}
    return {f"{path}, tab {title!r}": grid for title, grid in grids.items()}
