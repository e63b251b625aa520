"""Boxes, rows, bars and arrows, placed in pixels from the top left corner."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Polygon
from PIL import Image

Point = tuple[float, float]

WIDTH = 760
MAX_BYTES = 20_000  # the pictures are embedded in notebooks
INK = "#1a1a1a"


class Style(NamedTuple):
    ink: str
    fill: str
    weight: float
    dashes: str


# Okabe and Ito's blue and vermilion. The outlines differ too, so colour is never the only cue.
# One letter each lets a string style a whole row.
STYLES = {
    "p": Style(INK, "#ffffff", 1, "-"),  # plain
    "b": Style("#0072b2", "#d6e9f5", 1.5, "-"),  # blue: what counts
    "o": Style("#d55e00", "#fde3cc", 3, "-"),  # orange: where to look
    "x": Style("#666666", "#ffffff", 1, "--"),  # left out
}


class Picture:
    def __init__(self, title: str, height: int) -> None:
        # At 72 dpi a point is a pixel.
        self.figure = Figure(figsize=(WIDTH / 72, height / 72), dpi=72, facecolor="white")
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
        self.axes.set_axis_off()
        self.axes.text(WIDTH / 2, 20, title, size=16, color=INK, ha="center", va="center")

    def text(self, x: float, y: float, text: str, style: str = "p", align: str = "center") -> None:
        ink = STYLES[style].ink
        self.axes.text(x, y, text, size=14, color=ink, ha=align, va="center_baseline")

    def shape(self, corners: Sequence[Point], style: str, outline: bool = True) -> None:
        ink, fill, weight, dashes = STYLES[style]
        self.axes.add_patch(Polygon(corners, fc=fill, ec=ink, lw=weight * outline, ls=dashes))

    def box(
        self, x: float, y: float, text: str, style: str = "p", w: float = 52, h: float = 30
    ) -> None:
        """Draw a box centred on (x, y)."""
        left, right, top, bottom = x - w / 2, x + w / 2, y - h / 2, y + h / 2
        self.shape([(left, top), (right, top), (right, bottom), (left, bottom)], style)
        ink = STYLES["x"].ink if style == "x" else INK
        lines = text.splitlines()
        for i, line in enumerate(lines):
            middle = y + 18 * (i - (len(lines) - 1) / 2)
            self.axes.text(x, middle + 5, line, size=14, color=ink, ha="center")

    def row(self, x: float, y: float, texts: Sequence[str], styles: str, pitch: float = 58) -> None:
        for i, (text, style) in enumerate(zip(texts, styles, strict=True)):
            self.box(x + i * pitch, y, text, style, pitch - 6)

    def bar(self, x: float, floor: float, height: float, text: str, style: str) -> None:
        self.box(x, floor - height / 2, "", style, 32, height)
        self.text(x, floor - height - 12, text, "x" if style == "x" else "p")

    def line(self, *points: Point, style: str = "p", weight: float | None = None) -> None:
        ink, _, usual, dashes = STYLES[style]
        xs, ys = zip(*points, strict=True)
        self.axes.plot(xs, ys, color=ink, lw=weight or usual, ls=dashes)

    def arrow(self, *points: Point, style: str = "p") -> None:
        ink, _, weight, _ = STYLES[style]
        tail, tip = np.array(points[-2:], dtype=float)
        neck = tip - 8 * (tip - tail) / np.linalg.norm(tip - tail)
        # The head is drawn apart from the shaft, or a dashed arrow would have a dashed head.
        self.line(*points[:-1], tuple(neck), style=style)
        head = FancyArrowPatch(tuple(neck), tuple(tip), arrowstyle="-|>", shrinkA=0, shrinkB=0)
        head.set(mutation_scale=15, color=ink, linewidth=min(weight, 2), zorder=2)
        self.axes.add_patch(head)

    def dot(self, x: float, y: float, style: str, size: float = 8) -> None:
        ink = STYLES[style].ink
        self.axes.plot(x, y, "o", ms=size, mec=ink, mfc="white" if style in "px" else ink, zorder=3)

    def brace(self, left: float, right: float, y: float, text: str, style: str = "p") -> None:
        self.line((left, y - 6), (left, y), (right, y), (right, y - 6), style=style)
        self.text((left + right) / 2, y + 15, text)

    def save(self, path: Path) -> None:
        full_colour, png = BytesIO(), BytesIO()
        self.figure.savefig(full_colour, format="png", dpi=72)
        image = Image.open(full_colour).convert("RGB")
        image.quantize(palette=palette(), dither=Image.Dither.NONE).save(png, "PNG", optimize=True)
        if png.tell() >= MAX_BYTES:
            raise ValueError(f"{path} would be {png.tell():,} bytes: keep it under {MAX_BYTES:,}")
        path.write_bytes(png.getvalue())


def palette() -> Image.Image:
    """Blend each ink with its backgrounds: an adaptive palette can tint the white."""
    blue, orange = STYLES["b"], STYLES["o"]
    blends = [(INK, "white", 16), (INK, blue.fill, 5), (INK, orange.fill, 5)]
    blends += [(blue.ink, "white", 5), (orange.ink, "white", 5)]
    colours = np.concatenate([np.linspace(to_rgb(a), to_rgb(b), n) for a, b, n in blends])
    image = Image.new("P", (1, 1))
    image.putpalette((255 * colours).round().astype(np.uint8).tobytes())
    return image
