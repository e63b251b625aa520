"""`python -m autograder.review.pdf FILE FOLDER` draws a PDF's pages as pictures.

A picture runs no script and shows on a phone. A damaged file can end only this process.
"""

import sys
from itertools import islice
from pathlib import Path

from autograder.files import replacing

MAX_PAGES = 20
LONGER_SIDE = 1600


def draw(path: Path, folder: Path) -> None:
    import pypdfium2

    for number, page in enumerate(islice(pypdfium2.PdfDocument(path), MAX_PAGES), 1):
        with replacing(folder / f"{path.stem}-{number:02}.png") as file:
            page.render(scale=LONGER_SIDE / max(page.get_size())).to_pil().save(file, "PNG")


if __name__ == "__main__":
    draw(*map(Path, sys.argv[1:]))
