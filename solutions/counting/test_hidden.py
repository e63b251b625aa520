from autograder.checks import Cases, Draw, call, hidden_check


@hidden_check
def test_lstm(draw: Draw) -> Cases:
    for inputs, hidden in ((2, 3), (draw.size(5, 60), 1), (draw.size(32, 99), draw.size(128, 300))):
        yield call("lstm_parameters", inputs, hidden)


@hidden_check
def test_model(draw: Draw) -> Cases:
    yield call("model_parameters", 7, draw.size(5, 6), 2, 3)
    yield call("model_parameters", draw.size(37, 99), draw.size(14, 30), 32, draw.size(128, 300))
    yield call("model_parameters", 4, draw.size(9, 40), 8, 5)


@hidden_check
def test_exhaustive(draw: Draw) -> Cases:
    for vocabulary, length in ((3, 2), (draw.size(14, 40), 1), (draw.size(31, 99) | 1, 20)):
        yield call("exhaustive_sequences", vocabulary, length)


@hidden_check
def test_greedy(draw: Draw) -> Cases:
    for vocabulary, length in ((3, 4), (draw.size(14, 99), 1), (draw.size(14, 99), 11)):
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
