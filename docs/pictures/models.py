"""Pictures for the models assignment."""

from .drawing import Picture


def encoder_decoder() -> Picture:
    p = Picture("Each row hands over its (h, c) after its own last real token", 330)
    p.text(245, 52, "the encoder reads the source, from zeros")
    p.text(625, 52, "the decoder reads the inputs")
    for y, length, source, inputs in (
        (135, 4, "3 4 5 6", "BOS 6 5"),
        (255, 2, "7 8 PAD PAD", "BOS 8 7"),
    ):
        p.text(44, y, f"length {length}")
        for t, token in enumerate(source.split() + inputs.split()):
            x = 120 + 80 * t + 110 * (t >= 4)
            style = "p" if t >= 4 else "x" if t >= length else "o" if t == length - 1 else "b"
            p.box(x, y, "h, c", style, 48)
            p.text(x, y + 48, token, "x" if style == "x" else "p")
            p.arrow((x, y + 37), (x, y + 18), style="x" if style == "x" else "p")
            if t not in (0, 4):
                p.arrow((x - 54, y), (x - 27, y), style="x" if style == "x" else "p")
            if t >= 4:
                p.arrow((x, y - 17), (x, y - 36))
    p.text(630, 86, "log-probabilities of the next token", "x")
    p.arrow((387, 135), (522, 135), style="o")
    p.arrow((200, 238), (200, 215), (470, 215), (470, 255), (522, 255), style="o")
    p.text(452, 119, "after 4 tokens")
    p.text(452, 200, "after 2 tokens")
    return p


def sampling() -> Picture:
    p = Picture("Each setting reshapes the bars before it, and they sum to 1 again", 290)
    stages = [
        ("the model", (0.2, 0.4, 0.1, 0.3), ""),
        ("temperature 0.5", (0.133, 0.533, 0.033, 0.3), "the peak grows"),
        ("k = 3", (0.138, 0.552, 0, 0.31), "the least likely goes"),
        ("p = 0.85", (0, 0.64, 0, 0.36), "0.552 + 0.31 ≥ 0.85"),
    ]
    for i, (name, probs, why) in enumerate(stages):
        x = 98 + 188 * i
        p.text(x, 56, name)
        p.text(x, 272, why or "token")
        if i:
            p.arrow((x - 116, 56), (x - 72, 56))
        for token, prob in enumerate(probs):
            middle = x + 42 * (token - 1.5)
            before = stages[i - 1][1][token] if i else 0
            if prob:
                p.bar(middle, 232, 215 * prob, str(prob), "b")
            elif before:
                p.bar(middle, 232, 215 * before, "cut", "x")
            p.text(middle, 246, str(token))
        p.line((x - 82, 232), (x + 82, 232))
    return p


def transformer_decoder() -> Picture:
    p = Picture("A step sees what its row of the causal mask allows: the cache, and itself", 310)
    p.text(190, 54, "forward: all positions at once")
    p.text(565, 54, "step: one position at a time")
    for t in range(4):
        y = 116 + 40 * t
        p.text(110 + 56 * t, 84, f"key {t}")
        p.text(470 + 72 * t, 84, f"key {t}")
        p.text(76, y, f"query {t}", align="right")
        p.row(110, y, ["sees"] * (t + 1) + ["✗"] * (3 - t), "b" * (t + 1) + "x" * (3 - t), 56)
        p.arrow((316, y), (368, y))
        p.text(426, y, f"step {t}", align="right")
        p.row(470, y, ["cached"] * t + ["new"], "b" * t + "o", 72)
    p.text(190, 274, "The mask hides the future.")
    p.text(565, 274, "There is no future in the cache to hide,")
    p.text(565, 293, "and each key and value is worked out once.")
    return p


PICTURES = (encoder_decoder, sampling, transformer_decoder)
