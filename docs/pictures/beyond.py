"""Pictures for the beyond assignment."""

from .drawing import Picture


def context_decoder() -> Picture:
    p = Picture("The state (h, c) changes at each step; the context never does", 310)
    p.box(70, 130, "encoder", "p", 96, 40)
    p.line((70, 152), (70, 282), (690, 282), style="o")
    p.arrow((690, 282), (745, 282), style="o")
    p.text(80, 245, "context: the", align="left")
    p.text(80, 264, "encoder's last h", align="left")
    steps = [(310, 120, "(h, c)", "[0.5]"), (580, 352, "(h', c')", "[...]")]
    for x, previous, state, embedding in steps:
        p.arrow((previous, 130), (x - 43, 130), style="b")
        p.text((previous + x - 43) / 2, 115, state)
        p.box(x, 130, "cell", "b", 80, 40)
        p.arrow((x, 108), (x, 82))
        p.box(x, 64, "log-probabilities", "p", 136)
        p.box(x - 46, 200, embedding, "p", 60)
        p.box(x + 31, 200, "[0.1, -0.2]", "o", 90)
        p.text(x - 48, 230, "embedding")
        p.line((x - 76, 181), (x - 76, 175), (x + 76, 175), (x + 76, 181))
        p.arrow((x, 175), (x, 153))
        p.arrow((x + 31, 282), (x + 31, 219), style="o")
    p.arrow((622, 130), (745, 130), style="b")
    p.text(683, 115, "(h'', c'')")
    return p


def attention() -> Picture:
    p = Picture("Scores become weights, and the weights mix the states", 300)
    for x, name in ((130, "state"), (260, "score for the query"), (420, "weight")):
        p.text(x, 66, name)
    p.text(338, 102, "softmax")
    positions = [("[1, 0]", "0", 0.25), ("[0, 4]", "ln 3", 0.75), ("[9, 9]", "5", 0)]
    for t, (state, score, weight) in enumerate(positions):
        y, style = 118 + 58 * t, "b" if weight else "x"
        p.text(85, y, f"t = {t}" if weight else "padding", align="right")
        p.box(130, y, state, style, 66)
        p.arrow((166, y), (224, y), style=style)
        p.box(260, y, score, style, 66)
        p.arrow((296, y), (381, y), style=style)
        p.box(420, y, str(weight), style, 70)
        if weight:
            top, end = y - 20 * weight, 127 + 10 * t
            band = [(458, top), (590, top), (640, end)]
            p.shape(band + [(x, level + 40 * weight) for x, level in reversed(band)], "b")
            p.text(526, y + (30 if t else -20), f"{weight} \u00d7 {state}")
    p.box(693, 147, "context\n[0.25, 3]", "o", 100, 56)
    p.text(380, 277, "The padding has the highest score, and still gets no weight.")
    return p


def reinforce() -> Picture:
    p = Picture("A sample is pushed up or down by how its reward compares with the baseline", 290)
    p.text(150, 105, "the first sample's log-probability")
    for x, token, logp, style in zip(
        (70, 150, 230), ("3", "EOS", "4"), ("-0.5", "-0.25", "-2"), "bbx", strict=True
    ):
        p.box(x, 150, f"{token}\n{logp}", style, 72, 48)
    p.brace(34, 186, 190, "sum: -0.75", "b")
    p.text(234, 205, "after EOS", "x")
    p.line((295, 55), (295, 275))
    floor, scale = 230, 160
    baseline = floor - 0.25 * scale
    p.line((385, baseline), (745, baseline), style="x")
    p.text(378, baseline - 9, "baseline", align="right")
    p.text(378, baseline + 9, "0.25", align="right")
    for x, reward, total, style in ((420, 1, -0.75, "b"), (600, 0, -2.0, "o")):
        y = floor - reward * scale
        p.dot(x, y, style, 10)
        p.arrow((x, baseline), (x, y + (8 if reward else -8)), style=style)
        p.text(x + 14, y, f"reward {reward}", align="left")
        p.text(x + 14, 120 if reward else 208, f"advantage {reward - 0.25:+}", align="left")
        p.text(x - 10, 256, f"log-probability {total}", align="left")
        p.text(x - 10, 275, f"is pushed {'up' if reward else 'down'}", align="left")
    return p


PICTURES = (context_decoder, attention, reinforce)
