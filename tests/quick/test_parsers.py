"""The parsers that we wrote give a right result or a clear error, and never crash."""

import ast
import csv
import io
import json
from contextlib import suppress
from datetime import UTC
from pathlib import Path, PurePosixPath

from hypothesis import given
from hypothesis import strategies as st

from autograder.answers.archives import File
from autograder.answers.notebook import Notebook, code_cells
from autograder.cases.case import Observation, Outcome
from autograder.cases.compare import first_difference
from autograder.cases.source import as_source
from autograder.cases.values import decode, encode
from autograder.classroom.parsing import read_time
from autograder.course.markers import BEGIN, END, make_stub
from autograder.errors import KitError
from autograder.platforms import blackboard, canvas, moodle
from autograder.reports.sheets import _with_cell
from autograder.runner.wire import Replies, frame, read_reply

KEYS = st.sampled_from(
    [
        *("outcome", "value", "stages", "printed", "cells", "source", "cell_type"),
        *("tensor", "shape", "dtype", "tuple", "set", "dict", "other", "given", "args"),
    ]
)
WORDS = st.sampled_from(["returned", "raised", "stopped", "time", "ValueError", "code", "float32"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)
VALUES = st.recursive(
    st.none() | st.integers(-99, 99) | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner),
    max_leaves=8,
)
NAMES = st.text(
    st.characters(exclude_characters="/\0", exclude_categories=["Cs"]), min_size=1, max_size=12
)
IDS = st.integers(1000, 10**9).map(str)


@given(
    st.lists(st.sampled_from([BEGIN, f"    {BEGIN}", END, f"  {END} ", "line", "## end solution"]))
)
def test_a_stub_keeps_exactly_the_unmarked_lines(pieces):
    lines = [f"line{n}." if piece == "line" else piece for n, piece in enumerate(pieces)]
    markers = [piece.strip() for piece in pieces if piece != "line"]
    well_formed = bool(markers) and markers == [BEGIN, END] * (len(markers) // 2)
    try:
        stub = make_stub("\n".join(lines), Path("x.py"))
    except KitError as error:
        assert not well_formed and "x.py" in str(error)
        return
    outside = [
        x
        for n, x in enumerate(lines)
        if x.startswith("line") and sum(p != "line" for p in pieces[:n]) % 2 == 0
    ]
    assert well_formed and [line for line in stub.split("\n") if line.startswith("line")] == outside


NOISE = st.sampled_from(
    [
        "%time 1",
        "!ls 'a",
        "x = !ls",
        "g(9)",
        "def (",
        "f?",
        "K2 = 1; print(K2)",
        "'''",
        "\0",
        "é = '\x0c'; y = 2",
    ]
)


@given(st.lists(st.integers(0, 99) | st.lists(NOISE, max_size=3).map("\n".join), max_size=8))
def test_the_last_definition_in_a_notebook_wins_whatever_lies_between(parts):
    cells = [
        f"%%time\nK = {p}\ndef f():\n    return K + {p}" if isinstance(p, int) else p for p in parts
    ]
    numbers = [part for part in parts if isinstance(part, int)]
    found, module = Notebook(cells).extract(["f"]), {}
    assert bool(found) == bool(numbers)
    if found:
        exec(found.source, module)
        assert module["f"]() == 2 * numbers[-1]


@given(
    JSON
    | st.fixed_dictionaries(
        {"cells": st.lists(st.fixed_dictionaries({"cell_type": WORDS, "source": JSON}))}
    )
)
def test_any_json_is_a_notebook_or_a_clear_error(data):
    try:
        cells = code_cells(json.dumps(data), "hw.ipynb")
    except KitError as error:
        assert "hw.ipynb" in str(error)
    else:
        assert Notebook(cells).extract(["f"]) is None


@given(NAMES, IDS, IDS, NAMES, st.booleans())
def test_a_canvas_name_is_read_back_given_a_roster(name, user, attachment, filename, late):
    read = canvas.canvas_name(f"{name}_{'LATE_' * late}{user}_{attachment}_{filename}", {user})
    assert (read.user, read.attachment, read.filename) == (user, int(attachment), filename)
    assert read.late or not late


@given(NAMES, IDS, st.sampled_from(["/", "_/", "_"]))
def test_a_moodle_name_is_read_back(name, participant, joint):
    path = PurePosixPath(f"{name}_{participant}_assignsubmission_file{joint}a_1_b.py")
    [student] = moodle.read_download([File(path, 0, bytes)]).submissions
    assert (student.id, student.name, str(student.upload.files[0].path)) == (
        participant,
        name,
        "a_1_b.py",
    )


PIECES = st.sampled_from(
    [
        "_",
        "7",
        "a",
        "LATE",
        "_attempt_",
        "2027-02-15-20-00-00",
        "2027-99-15-20-00-00",
        ".txt",
        "_assignsubmission_file",
        "/x",
        "²",
    ]
)


@given(st.lists(st.lists(PIECES, min_size=1, max_size=8).map("".join), min_size=1, max_size=4))
def test_every_name_in_a_download_is_someones_or_a_stray(names):
    files = [File(PurePosixPath(name.lstrip("/")), 0, bytes) for name in names]
    for intake in filter(
        None,
        (
            canvas.read_download(files, ()),
            moodle.read_download(files),
            blackboard.read_download(files),
        ),
    ):
        assert intake.submissions and all(student.id for student in intake.submissions)
        assert set(intake.unmatched) <= {file.path.parts[0] for file in files}


@given(
    st.binary()
    | JSON.map(json.dumps).map(str.encode)
    | st.fixed_dictionaries({"outcome": WORDS, "value": JSON}).map(json.dumps).map(str.encode),
    VALUES,
)
def test_any_reply_can_be_compared_and_described(body, expected):
    seen = read_reply(body, detailed=True)
    assert seen.outcome in list(Outcome) and seen.describe() and as_source(seen.value)
    assert seen.matches(seen)
    if seen.matches(Observation(Outcome.RETURNED, encode(expected))):
        assert seen.outcome == Outcome.RETURNED and (seen.value is None) == (expected is None)


@given(st.lists(st.tuples(st.binary(max_size=300), VALUES), max_size=4), st.integers(1, 50))
def test_replies_survive_junk_and_any_chunking(pairs, size):
    sent = [Observation(Outcome.RETURNED, encode(value)) for _, value in pairs]
    stream = b"".join(
        junk + frame("s3cr3t70k3n", seen, 2000) for (junk, _), seen in zip(pairs, sent, strict=True)
    )
    replies = Replies("s3cr3t70k3n", 2000)
    bodies = [
        body for at in range(0, len(stream), size) for body in replies.feed(stream[at : at + size])
    ]
    assert [read_reply(body, False) for body in bodies] == sent


@given(VALUES)
def test_a_value_can_be_stored_and_pasted_back(value):
    data = json.loads(json.dumps(encode(value)))
    assert decode(data) == value and first_difference(data, encode(value)) is None
    assert eval(compile(ast.parse(as_source(data), mode="eval"), "", "eval")) == value


@given(st.integers(1000, 20_000), st.integers(1, 2**80), st.booleans())
def test_huge_integers_are_equal_only_if_they_are(bits, step, nested):
    def sent(number):
        body = {"outcome": "returned", "value": encode([{number}] if nested else number)}
        return read_reply(json.dumps(body).encode(), detailed=False).value

    number = 2**bits
    assert first_difference(sent(number), sent(number)) is None
    assert "checksum" in first_difference(sent(number + step), sent(number))
    assert first_difference(sent(-number), sent(number))
    stored = [{"set": [{"other": "huge int"}]}] if nested else {"other": "huge int"}
    assert first_difference(sent(number), stored) is None and first_difference(sent(5), stored)


@given(st.lists(st.text(',;"\n\ra李'), min_size=2, max_size=4), st.integers(0, 3), st.booleans())
def test_filling_a_cell_changes_no_other(row, column, quote_all):
    buffer, column = io.StringIO(), column % len(row)
    csv.writer(buffer, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerow(row)
    filled = _with_cell(buffer.getvalue(), ",", column, "7,5")
    row[column] = "7,5"
    assert list(csv.reader(io.StringIO(filled, newline=""))) == [row] and filled.endswith("\r\n")


@given(st.text("0123456789-/:. TZ+apm", max_size=16))
def test_any_text_is_a_time_or_a_clear_error(text):
    with suppress(KitError):
        assert read_time(f"2027{text}", UTC).tzinfo == UTC
