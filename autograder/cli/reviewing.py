"""`s2s review`."""

import asyncio
from argparse import Namespace

from autograder.review.server import serve


def review(options: Namespace) -> None:
    asyncio.run(serve(options.out, open_browser=not options.no_browser))
