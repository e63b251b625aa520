"""Pictures for the core assignment."""

from .drawing import Picture, Point


def masked_encode() -> Picture:
    p = Picture("Every row takes every step; where the mask is 0, the old state is kept", 260)
    p.text(180, 52, "mask: is there a real token?")
    p.text(530, 52, "the state after each position")
    for t in range(3):
        p.text(130 + 58 * t, 80, f"t = {t}")
        p.text(468 + 112 * t, 80, f"t = {t}")
    for r, length in enumerate((3, 1, 2)):
        y = 116 + 46 * r
        styles = "b" * length + "x" * (3 - length)
        p.text(92, y, f"length {length}", align="right")
        p.row(130, y, ["1" if style == "b" else "0" for style in styles], styles)
        p.box(356, y, "zeros")
        for t, style in enumerate(styles):
            x = 468 + 112 * t
            p.arrow((x - 83, y), (x - 29, y), style=style)
            p.text(x - 58, y - 13, "new" if style == "b" else "kept", style)
            p.box(x, y, f"s{min(t + 1, length)}", "b" if style == "b" else "p")
    p.brace(662, 722, 233, "the result", "o")
    return p


def scheduled_sampling() -> Picture:
    p = Picture("A coin below epsilon = 0.5 picks the teacher; otherwise, the last guess", 290)
    for y, name in ((78, "coins"), (114, "inputs"), (188, "reads"), (260, "argmax")):
        p.text(80, y, name, align="right")
    positions = [
        ("0.9 is not used", "1", "1", "4", True),
        ("0.2 < 0.5", "3", "3", "6", True),
        ("0.7 ≥ 0.5", "5", "6", "2", False),
        ("0.5 ≥ 0.5", "4", "2", "3", False),
    ]
    for t, (coin, given, read, guess, teacher) in enumerate(positions):
        x = 165 + 170 * t
        p.text(x, 54, f"t = {t}")
        p.text(x, 78, coin)
        p.box(x, 114, given, "b" if teacher else "x")
        p.box(x, 188, read, "b" if teacher else "o")
        p.arrow((x, 205), (x, 242))
        p.text(x + 8, 223, "step", align="left")
        p.box(x, 260, guess)
        if teacher:
            p.arrow((x, 131), (x, 170), style="b")
            p.text(x + 8, 150, "teacher" if t else "always", align="left")
        else:
            p.arrow((x - 141, 260), (x - 85, 260), (x - 85, 188), (x - 30, 188), style="o")
            p.text(x - 70, 170, "own guess")
    return p


def beam_search() -> Picture:
    p = Picture("When hypotheses change places, their states go with them (k = 2)", 320)
    rounds = [
        [("A  0.60", "BOS", "b"), ("B  0.40", "BOS", "o")],
        [("B y  0.38", "BOS B", "o"), ("A x  0.33", "BOS A", "b")],
        [("B y EOS  0.361", "BOS B y", "o"), ("A x EOS  0.264", "BOS A x", "b")],
    ]
    dropped = [
        [],
        ["A other  0.27", "B other  0.02"],
        ["A x other  0.066", "B y other  0.019"],
    ]
    for r, beam in enumerate(rounds):
        x = 160 + 250 * r
        p.text(x, 55, f"round {r + 1}")
        for y, (hypothesis, read, style) in zip((104, 190), beam, strict=True):
            p.box(x, y - 15, hypothesis, style, 164)
            p.box(x, y + 15, f"state after {read}", style, 164)
        for y, hypothesis in zip((258, 294), dropped[r], strict=False):
            p.box(x, y, hypothesis, "x", 164, 28)
    p.text(40, 104, "best")
    p.text(40, 190, "second")
    p.text(315, 276, "dropped", "x", "right")
    p.arrow((245, 104), (324, 190), style="b")
    p.arrow((245, 190), (324, 104), style="o")
    p.arrow((495, 104), (574, 104), style="o")
    p.arrow((495, 190), (574, 190), style="b")
    return p


def length_norm() -> Picture:
    p = Picture("As alpha grows, the longer hypothesis catches up and wins", 310)

    def place(alpha: float, score: float) -> Point:
        return 190 + 480 * alpha, 70 + 125 * (-0.45 - score)

    p.arrow((130, 262), (130, 50))
    p.text(120, 68, "higher score\nis better", align="right")
    p.line((130, 262), (735, 262))
    for name, length, logp, style in (("A", 2, -1.0, "b"), ("B", 4, -1.8, "o")):
        p.line(*(place(i / 50, logp / length ** (i / 50)) for i in range(51)), style=style)
        for alpha in (0, 0.5, 1):
            score = logp / length**alpha
            x, y = place(alpha, score)
            on_top = (name == "A") != (alpha == 1)
            p.dot(x, y, style)
            p.text(x + 4, y + (-16 if on_top else 14 + 4 * (alpha > 0)), f"{score:.3g}")
        x, y = place(0.2, logp / length**0.2)
        p.text(x + 30 * (name == "B"), y + (-26 if name == "A" else 18), f"{name}: {length} tokens")
    for alpha, winner in ((0, "A"), (0.5, "A"), (1, "B")):
        x, _ = place(alpha, 0)
        p.line((x, 262), (x, 267))
        p.text(x, 278, f"alpha = {alpha}")
        p.text(x, 297, f"{winner} is first")
    return p


def bleu() -> Picture:
    p = Picture("An n-gram counts at most as often as it occurs in one reference", 300)
    sentences = [
        (90, "reference 1", "the cat sat on a mat"),
        (160, "hypothesis", "the cat the cat sat"),
        (214, "reference 2", "a cat sat"),
    ]
    orders = [
        (1, 130, 44, ("bbbppp", "bbxxb", "ppp"), ((0, 0), (1, 1), (4, 2)), "3 of 5"),
        (2, 430, 72, ("bbppp", "bxxb", "pp"), ((0, 0), (3, 1)), "2 of 4"),
    ]
    for y, name, _ in sentences:
        p.text(98, y, name, align="right")
    for n, x, pitch, styles, matches, count in orders:
        p.text(x - pitch / 2 + 3, 55, f"order {n}: {count} match", align="left")
        for (y, _, sentence), style in zip(sentences, styles, strict=True):
            words = sentence.split()
            grams = [" ".join(words[i : i + n]) for i in range(len(words) - n + 1)]
            p.row(x, y, grams, style, pitch)
        for mine, theirs in matches:
            p.arrow((x + mine * pitch, 143), (x + theirs * pitch, 108), style="b")
    p.text(111, 256, 'A second "the" or "cat" is clipped:', align="left")
    p.text(111, 276, "no one reference has two of either.", align="left")
    p.text(397, 256, 'A second "the cat" is clipped,', align="left")
    p.text(397, 276, 'and "cat the" is in no reference.', align="left")
    return p


PICTURES = (masked_encode, scheduled_sampling, beam_search, length_norm, bleu)
