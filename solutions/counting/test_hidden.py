from autograder.checks import Cases, Draw, call, hidden_check


@hidden_check
def test_lstm(draw: Draw) -> Cases:
    for inputs, hidden in ((2, 3), (draw.size(5, 60), 1), (draw.size(32, 99), draw.size(128, 300))):
        yield call("lstm_parameters", inputs, hidden)
    yield call("lstm_parameters", 1, 1)
    yield call("lstm_parameters", 1, draw.size(4, 30))
    yield call("lstm_parameters", draw.size(9, 30), 4)


@hidden_check
def test_model(draw: Draw) -> Cases:
    yield call("model_parameters", 7, draw.size(5, 6), 2, 3)
    yield call("model_parameters", draw.size(37, 99), draw.size(14, 30), 32, draw.size(128, 300))
    yield call("model_parameters", 4, draw.size(9, 40), 8, 5)
    yield call("model_parameters", 1, 1, 1, 1)
    yield call("model_parameters", 1, draw.size(3, 9), 4, 1)
    yield call("model_parameters", draw.size(3, 9), 1, 1, 2)


@hidden_check
def test_exhaustive(draw: Draw) -> Cases:
    for vocabulary, length in ((3, 2), (draw.size(14, 40), 1), (draw.size(31, 99) | 1, 20)):
        yield call("exhaustive_sequences", vocabulary, length)
    # The last is too large for a float to hold at all.
    for vocabulary, length in ((1, 1), (1, draw.size(5, 30)), (draw.size(50_001, 60_000), 70)):
        yield call("exhaustive_sequences", vocabulary, length)


@hidden_check
def test_greedy(draw: Draw) -> Cases:
    for vocabulary, length in ((3, 4), (draw.size(14, 99), 1), (draw.size(14, 99), 11)):
        yield call("greedy_expansions", vocabulary, length)
    for vocabulary, length in ((1, 1), (1, draw.size(5, 30))):
        yield call("greedy_expansions", vocabulary, length)


@hidden_check
def test_beam(draw: Draw) -> Cases:
    size, length = draw.size(14, 40), draw.size(4, 9)
    for case in (
        (3, 3, 2),
        (size, length, 1),
        (size, 1, 5),
        (size, length, 5),
        (2, length + 2, 11),
    ):
        yield call("beam_expansions", *case)
    yield call("beam_expansions", 10, draw.size(20, 40), 5)
    # One token, a beam that never fills, and widths at and around a power of the vocabulary.
    for case in ((1, 1, 1), (1, length, 3), (2, 3, 50), (3, 2, 5), (3, length, 3), (3, length, 4)):
        yield call("beam_expansions", *case)
    for vocabulary, k in ((3, 8), (3, 9), (3, 10), (5, 125), (10, 1000)):
        yield call("beam_expansions", vocabulary, length + 1, k)
    # The prefixes outgrow 64 bits long before the search ends.
    yield call("beam_expansions", 2, draw.size(70, 90), 3)
