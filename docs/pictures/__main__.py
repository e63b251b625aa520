"""Redraw every exercise's picture.png: `python -m docs.pictures`."""

from pathlib import Path

from . import basics, beyond, core, decoding, models

ASSIGNMENTS = Path(__file__).resolve().parents[2] / "assignments"


def main() -> None:
    for assignment in (basics, core, decoding, beyond, models):
        for draw in assignment.PICTURES:
            path = ASSIGNMENTS / draw.__name__ / "picture.png"
            draw().save(path)
            print(f"{draw.__name__}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
