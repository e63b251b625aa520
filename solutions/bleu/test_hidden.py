from autograder.checks import Case, Cases, Draw, call, hidden_check

Sentence = list[str]
BOTH = ("corpus_bleu", "mean_sentence_bleu")


def words(draw: Draw, count: int) -> Sentence:
    """Different words."""
    letters = "abcdefghijklmnopqrst"
    return list(letters[:count]) if draw.public else draw.sample(letters, count)


def reference_for(draw: Draw, hypothesis: Sentence, length: int) -> Sentence:
    """Shares the hypothesis's first four words, so that every order has a match."""
    rest = [w if draw.random() < 0.6 else "z" for w in [*hypothesis[4:], *hypothesis, *hypothesis]]
    return [*hypothesis[:4], *rest][:length]


def corpus(draw: Draw, function: str, gaps: list[list[int]], *max_n: int, watch: str = "") -> Case:
    """gaps[i] says how much longer than hypothesis i each of its references is."""
    lengths = draw.sample(range(6, 6 + len(gaps) + draw.size(0, 4)), len(gaps))
    hypotheses = [[*words(draw, length - 1), "a"] for length in lengths]
    references = [
        [reference_for(draw, hypothesis, len(hypothesis) + gap) for gap in row]
        for hypothesis, row in zip(hypotheses, gaps, strict=True)
    ]
    return call(function, hypotheses, references, *max_n, watch=watch)


@hidden_check
def test_clipping(draw: Draw) -> Cases:
    a, b, c, x = words(draw, 4)
    for hypothesis, references, n in (
        ([a, a], [[a, x], [a, c]], 1),
        ([a, a, a, b], [[a, b, b], [x, a, a]], 1),
        ([a, a, b, b, c], [[a, a, b], [a, b, b], [c]], 1),
        ([a, b, a, b, a], [[b, a, x], [a, b, c, a, b, a, b]], 2),
        ([a, b, c], [[c, b, a]], 2),
        ([a, b], [[a], [b]], 2),
        ([a, b, c], [[a, b, c]], 3),
        ([a], [[a, b, c]], 3),
        ([a, b], [[a, b]], 3),
        ([], [[a]], 1),
        ([a, b], [[], [b]], 1),
        ([a + b, c], [[a, b + c]], 2),
        ([a.upper(), b, "."], [[a, b, "."]], 1),
        ([a, b], [[a + x, b]], 1),
        ([a, a, a, a], [[a, a, a]], 2),
        ([a, a], [[a], [a]], 1),
        ([a, b], [[a, a, a, b]], 1),
        ([a, b, c, x, a, b], [[b, c, x, a, b]], 5),
        (["<pad>", "<eos>", ""], [["", "<eos>"]], 1),
        ([], [[]], 2),
    ):
        yield call("clipped_counts", hypothesis, references, n)
    for n in () if draw.public else (1, 2, 3, 5):
        sentences = [draw.choices([a, b], k=draw.randint(9, 14)) for _ in range(4)]
        yield call("clipped_counts", sentences[0], sentences[1:], n)


@hidden_check
def test_brevity(draw: Draw) -> Cases:
    n = draw.size(4, 40)
    for pair in ((n, n + 1), (n, 3 * n), (n, n), (n + 2, n), (0, n), (0, 0), (1, 2), (n, 0)):
        yield call("brevity_penalty", *pair)
    for pair in ((1, 1), (1, 9), (1, 1000 + n), (1000 + n, 1)):
        yield call("brevity_penalty", *pair)


@hidden_check
def test_corpus(draw: Draw) -> Cases:
    # Each reference is as long as its hypothesis, so a wrong brevity penalty costs nothing here.
    yield corpus(draw, "corpus_bleu", [[0]])
    yield corpus(draw, "corpus_bleu", [[0], [0]], 2)
    yield corpus(draw, "corpus_bleu", [[0, 0], [0], [0, 0, 0]], 3)
    yield corpus(draw, "corpus_bleu", [[0], [0, 0]], 1)
    yield corpus(draw, "corpus_bleu", [[0, 0], [0, 0]])
    sentence = words(draw, draw.size(4, 7))
    yield call("corpus_bleu", [sentence, ["x"]], [[sentence], [["y"]]])
    longer = words(draw, draw.size(7, 9))
    yield call("corpus_bleu", [longer], [[[*longer[:-1], "z"]]], 6)
    a, b, c, x = words(draw, 4)
    # A sentence is clipped by its own references alone, and a repeated one counts again.
    yield call("corpus_bleu", [[a, a, b], [c, x]], [[[a, c, b]], [[a, x]]], 1)
    yield call("corpus_bleu", [[a, b], [a, b], [c, x]], [[[a, b]], [[a, b]], [[c, a]]], 2)
    yield call("corpus_bleu", [[a, b], [a, b]], [[[a, b]], [[a, x]]], 2)
    # Each reference has a part of the hypothesis, and a sentence is too short for bigrams.
    yield call("corpus_bleu", [[a, b, c], [x]], [[[a, b, x], [x, b, c]], [[x]]], 2)


@hidden_check
def test_lengths(draw: Draw) -> Cases:
    for gaps in ([[draw.size(1, 4)]], [[-2, 1]], [[1, -1]], [[-1, 1]], [[3, 1, 4]], [[-2]]):
        yield corpus(draw, "corpus_bleu", gaps, 2)
    yield corpus(draw, "corpus_bleu", [[-1], [3]], 2)
    yield corpus(draw, "corpus_bleu", [[2, -2], [-2, 1], [4]])
    sentence = words(draw, draw.size(4, 6))
    yield call("corpus_bleu", [sentence, []], [[sentence], [["x", "y"], ["x", "y", "z"]]])
    for gaps in ([[4, -3]], [[1, 4], [4, 1]], [[-2, 2], [3]]):
        yield corpus(draw, "corpus_bleu", gaps, 2)
    a, b, c = words(draw, 3)
    # An empty reference can be the closest, and a sentence with no match has a length too.
    yield call("corpus_bleu", [[a]], [[[a, b, c], []]], 1)
    yield call("corpus_bleu", [[a, b], []], [[[a, b, c]], [[c], []]], 1)
    yield call("corpus_bleu", [[a, b], [c]], [[[a, b, c, c]], [[]]], 1)
    yield call("corpus_bleu", [[a, b], [c]], [[[a, b]], [[a, b, a]]], 2)


@hidden_check
def test_zeros(draw: Draw) -> Cases:
    sentence = words(draw, draw.size(4, 6))
    yield call("corpus_bleu", [sentence[:1]], [[["z"]]])
    yield call("corpus_bleu", [sentence], [[[*sentence[:3], "z"]]])
    yield call("corpus_bleu", [sentence[:3]], [[sentence[:3]]])
    yield call("corpus_bleu", [[]], [[sentence]])
    yield call("corpus_bleu", [], [])
    # With many orders, even a tiny stand-in for zero gives a score that can be seen.
    long = words(draw, 20)
    yield call("corpus_bleu", [long], [[[*long[:-1], "z"]]], 20)
    yield call("corpus_bleu", [long], [[["z", *long[1:]]]], 20, watch="zero")
    # One match is enough.
    yield call("corpus_bleu", [sentence], [[[*sentence[:2], *["z"] * (len(sentence) - 2)]]], 2)
    yield call("corpus_bleu", [[]], [[[]]], 1)
    yield call("corpus_bleu", [sentence], [[[]]], 1)


@hidden_check
def test_sentence_mean(draw: Draw) -> Cases:
    sentence = words(draw, draw.size(4, 7))
    yield call("mean_sentence_bleu", [sentence, ["x"]], [[sentence], [["y"]]])
    yield call("mean_sentence_bleu", [[], sentence, sentence], [[sentence]] * 3, 3)
    yield corpus(draw, "mean_sentence_bleu", [[0], [0, 0]], 2)
    yield corpus(draw, "mean_sentence_bleu", [[0, 0], [2], [0]])
    yield call("mean_sentence_bleu", [], [])
    yield corpus(draw, "mean_sentence_bleu", [[1, -1], [3, 1]], 1)
    yield corpus(draw, "mean_sentence_bleu", [[0]], 3)
    longer = words(draw, draw.size(6, 8))
    yield call("mean_sentence_bleu", [longer], [[[*longer[:-1], "z"]]], 5)
    # A sentence that is too short for some order scores 0, even against itself.
    yield call("mean_sentence_bleu", [sentence, sentence[:2]], [[sentence], [sentence[:2]]])
    yield call("mean_sentence_bleu", [[]], [[[]]], 1)


@hidden_check
def test_errors(draw: Draw) -> Cases:
    sentence = words(draw, draw.size(4, 6))
    for function in BOTH:
        yield call(function, [sentence, sentence], [[sentence]])
        yield call(function, [sentence], [[sentence], [sentence]])
        yield call(function, [], [[sentence]])
        yield call(function, [sentence], [])
        yield corpus(draw, function, [[0, 0]], 1)
        yield call(function, [[]], [[sentence], [sentence]])
        yield call(function, [["x"], ["x"]], [[sentence, sentence]])


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    a, b, c = words(draw, 3)
    yield call("clipped_counts", [a, b, c], [[b, c, "z"], [a, b]], 1, watch="arguments")
    for function in BOTH:
        yield corpus(draw, function, [[2, 0], [0]], 2, watch="arguments")
        yield call(function, [[a, b], []], [[[a, b], []], [[c]]], 1, watch="arguments")
    yield call("clipped_counts", [b, a], [[c], [b, a, c]], 2, watch="arguments")
