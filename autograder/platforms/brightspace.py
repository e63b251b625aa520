"""Brightspace: recognising its download and its gradebook, so that each is refused by name."""

import re
from collections.abc import Sequence

from autograder.answers.archives import File

# <user id>-<folder id> - <name> - Dec 5, 2024 1149 AM, as a folder or before a file's name.
_IDS = re.compile(r"(?:^|[ _])([0-9]{2,})-[0-9]{2,}(?: - | ?_| ?-?(?=[^\W\d]))")
_TIME = re.compile(r"(?<![0-9])20[0-9]{2}(?:-[0-9]{2}-[0-9]{2})?[ _,]+[0-9]{1,2}[:_h.]?[0-9]{2}")
GRADEBOOK_HEADING = re.compile(r"(?i)End-of-Line Indicator|OrgDefinedId|<Numeric MaxPoints")


def users_in(files: Sequence[File]) -> set[str]:
    """Empty unless at least half of the top-level names are Brightspace's."""
    names = {file.path.parts[0] for file in files}
    # With its index beside them, the dates may be in any language.
    theirs = [
        ids[1]
        for name in names
        if (ids := _IDS.search(name))
        and (_TIME.search(name, ids.end()) or ("index.html" in names and name.count(" - ") > 1))
    ]
    return set(theirs) if 2 * len(theirs) >= len(names - {"index.html"}) else set()
