"""Pictures for the basics assignment."""

from itertools import product

from .drawing import Picture, Point


def counting() -> Picture:
    p = Picture("3 tokens, length 3: a search scores only the children of what it keeps", 280)
    everything = [prefix for n in (1, 2, 3) for prefix in product(range(3), repeat=n)]
    searches: list[tuple[str, str, list[tuple[int, ...]]]] = [
        ("every output", "3 \u00d7 3 \u00d7 3 = 27 outputs", everything),
        ("greedy", "3 + 3 + 3 = 9 scored", [(1,), (1, 0), (1, 0, 2)]),
        ("beam of 2", "3 + 6 + 6 = 15 scored", [(0,), (2,), (0, 1), (2, 0), (0, 1, 2), (2, 0, 1)]),
    ]

    def place(centre: float, prefix: tuple[int, ...]) -> Point:
        offset = sum((token - 1) * 81 / 3**depth for depth, token in enumerate(prefix))
        return centre + offset, 78 + 42 * len(prefix)

    for centre, (name, count, kept) in zip((135, 390, 630), searches, strict=True):
        p.text(centre, 55, name)
        p.dot(*place(centre, ()), "b")
        for prefix in everything:
            if len(prefix) == 1 or prefix[:-1] in kept:
                style = "b" if prefix in kept else "p"
                p.line(place(centre, prefix[:-1]), place(centre, prefix), style=style)
                p.dot(*place(centre, prefix), style, 7)
        p.text(centre, 230, count)
    for x, style, meaning in ((260, "b", "kept"), (350, "p", "scored, then dropped")):
        p.dot(x, 262, style)
        p.text(x + 12, 262, meaning, align="left")
    return p


def teacher_forcing() -> Picture:
    p = Picture("Labels run one position ahead, and PAD labels do not count", 270)
    for y, name, tokens, styles in (
        (80, "inputs", "BOS 3 EOS", "bbb"),
        (150, "target", "BOS 3 EOS PAD", "pppp"),
        (220, "labels", "3 EOS PAD", "bbx"),
    ):
        p.text(72, y, name, align="right")
        p.row(110, y, tokens.split(), styles)
    p.text(168, 50, "what the decoder reads")
    p.text(168, 252, "what it should say")
    for x in (110, 168, 226):
        p.arrow((x, 133), (x, 98))
        p.arrow((x + 58, 167), (x + 4, 202))
    p.text(560, 55, "two rows of labels; 4 tokens, all logits 0")
    for y, labels, styles in ((100, ("3", "EOS"), "bb"), (152, ("EOS", "PAD"), "bx")):
        for x, label, style in zip((505, 615), labels, styles, strict=True):
            p.box(
                x, y, label + ("\ncosts ln 4" if style == "b" else "\nnot counted"), style, 102, 44
            )
    p.text(400, 205, "✓  sum ÷ 3 real labels = 1.3863", align="left")
    p.text(400, 232, "✗  sum ÷ 4 positions = 1.0397 (wrong)", "x", "left")
    return p


def greedy_decode() -> Picture:
    p = Picture("Each round's best token is fed back; a row keeps nothing after its EOS", 270)
    rows = [
        ("BOS EOS 7 3", "poxx", "[2]", "ended in round 1"),
        ("BOS 5 6 EOS", "pbbo", "[5, 6, 2]", "ended in round 3"),
        ("BOS 4 4 4", "pbbb", "[4, 4, 4]", "ran out of rounds"),
    ]
    for r, (tokens, styles, result, why) in enumerate(rows):
        y = 95 + 55 * r
        p.text(40, y, f"row {r}")
        for t, (token, style) in enumerate(zip(tokens.split(), styles, strict=True)):
            x = 105 + 120 * t
            p.box(x, y, f"{token}\nignored" if style == "x" else token, style, 62, 42)
            if t:
                p.arrow((x - 86, y), (x - 35, y), style="x" if style == "x" else "p")
        p.text(530, y, result, align="left")
        p.text(615, y, why, "x", "left")
    for t in (1, 2, 3):
        p.text(105 + 120 * t, 55, f"round {t}")
    p.text(530, 55, "result (EOS is 2)", align="left")
    p.brace(136, 496, 240, "3 rounds, 3 calls: each call serves all the rows")
    return p


def reverse_source() -> Picture:
    p = Picture("Reverse the real tokens, and leave the padding where it is", 260)
    panels = [
        (105, "✓  reversed", (1, 0, 2, 3), "the source", "b"),
        (480, "✗  flipped whole (wrong)", (3, 2, 1, 0), "only padding", "o"),
    ]
    tokens, styles = ["7", "8", "PAD", "PAD"], "bbxx"
    for x, name, order, read, mark in panels:
        p.text(x + 87, 55, name)
        p.row(x, 90, tokens, styles)
        p.row(x, 180, [tokens[i] for i in order], "".join(styles[i] for i in order))
        for new, old in enumerate(order):
            p.arrow((x + 58 * old, 107), (x + 58 * new, 162), style=styles[old])
        p.brace(x - 26, x + 84, 208, "the encoder reads 2 tokens:", mark)
        p.text(x + 29, 243, read)
    return p


PICTURES = (counting, teacher_forcing, greedy_decode, reverse_source)
