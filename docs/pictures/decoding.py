"""Pictures for the decoding assignment."""

from .drawing import Picture


def batched_beam() -> Picture:
    p = Picture("A parent is counted within its source; a state, within the whole batch", 310)
    p.text(215, 54, "the big batch, before")
    p.text(590, 54, "the big batch, after")
    ys = (90, 134, 202, 246)
    for row, parent in enumerate((1, 1, 1, 0)):
        source, y = row // 2, ys[row]
        style, old = "bo"[source], 2 * source + parent
        p.box(215, y, f"row {row}: hypothesis {row % 2}", "x" if row == 0 else style, 190, 34)
        p.box(590, y, f"row {row}: parent {parent}, state of row {old}", style, 270, 34)
        p.arrow((314, ys[old]), (451, y), style=style)
    p.text(60, 112, "source 0")
    p.text(60, 224, "source 1")
    p.text(318, 82, "no child stays", "x", "left")
    p.line((20, 168), (740, 168), style="x")
    p.text(380, 290, "No arrow crosses the dashed line: parent 1 of source 1 is row 3, not row 1.")
    return p


def constrained() -> Picture:
    p = Picture("Two ways to share out the forbidden probability, with different winners", 310)
    left, width = 130, 610

    def span(y: float, start: float, size: float, text: str, style: str) -> None:
        p.box(left + width * (start + size / 2), y, text, style, width * size - 3, 42)

    outputs = [("A x EOS", 0, 0.6, 0.264, 0, "b"), ("B y EOS", 0.6, 0.4, 0.361, 0.4224, "o")]
    for name, start, branch, chance, shifted, style in outputs:
        share = chance / 0.625
        for y, edge, begin, size in ((93, 144, start, branch), (237, 186, shifted, share)):
            corners = ((begin, y), (begin + size, y), (start + chance, edge), (start, edge))
            p.shape([(left + width * x, level) for x, level in corners], style, outline=False)
        span(72, start, branch, f"{name}\n{branch}", style)
        span(165, start, chance, f"{name}\n{chance}", style)
        span(165, start + chance, branch - chance, "✗" if start else "✗ forbidden\n0.336", "x")
        span(258, shifted, share, f"{name}\n{share:.4f}", style)
    for y, name in ((72, "masked"), (165, "the model"), (258, "conditioned")):
        p.text(118, y, name, align="right")
    p.text(140, 116, "gets all that starts with A", align="left")
    p.text(506, 116, "gets all that starts with B", align="left")
    p.text(140, 212, "divided by 0.625", align="left")
    p.text(506, 212, "divided by 0.625", align="left")
    p.text(435, 296, "Width is probability. The allowed total is 0.264 + 0.361 = 0.625.", "x")
    return p


PICTURES = (batched_beam, constrained)
