"""Numbers and times as people type them. What could mean two things is refused."""

import re
import unicodedata
import warnings
from datetime import UTC, datetime, tzinfo

from autograder.errors import KitError

_EXAMPLE = "Write it like 2027-02-15 23:59."


def plain_width(text: str) -> str:
    """East Asian keyboards type full-width letters, digits and brackets."""
    return re.sub("[\uff01-\uff5e]", lambda m: unicodedata.normalize("NFKC", m[0]), text)


def read_number(text: str) -> float:
    text = plain_width(text)
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", text):
        raise KitError(f"{text!r} could be a decimal or thousands. Use a point, or no comma.")
    if not re.fullmatch(r"([0-9]{1,9}([.,][0-9]*)?|[.,][0-9]+)([Ee][+-]?0?[0-9])?", text):
        raise KitError(f"{text!r} is not a plain number of 0 or more, such as 7.5.")
    return float(text.replace(",", "."))


def read_time(text: str, zone: tzinfo | None) -> datetime:
    """A date alone means the end of that day. A time without an offset is in `zone`."""
    if not re.search(r"(?<![0-9:+])[12][0-9]{3}(?![0-9])", text) or len(text) > 80:
        raise KitError(f"{text!r} is not a date with a four-digit year. {_EXAMPLE}")
    # "UTC+2" is two hours ahead to people, but behind to the parser.
    plain = re.sub(r"(?i)\b(?:UTC|GMT) ?(?=[+-][0-9])", "", text)
    year_first = bool(re.match("[0-9]{4}", plain))
    readings = {
        _parse(plain, text, day_first and not year_first, default)
        for day_first in (False, True)
        for default in (datetime(2000, 1, 1, 23, 59, 59), datetime(2004, 3, 3, 23, 59, 59))
    }
    if len(readings) > 1:
        dates = " or ".join(sorted({f"{time:%d %B %Y}".lstrip("0") for time in readings}))
        raise KitError(f"{text!r} is ambiguous: it could be {dates}. {_EXAMPLE}")
    time = readings.pop()
    from_midnight = _parse(plain, text, day_first=False, default=datetime(2000, 1, 1))
    if from_midnight.hour == time.hour:  # an hour was given, so 5pm must not become 17:59
        time = time.replace(minute=from_midnight.minute, second=from_midnight.second)
    return in_zone(time, zone, text)


def in_zone(time: datetime, zone: tzinfo | None, text: str) -> datetime:
    if time.tzinfo:
        return time.astimezone(UTC)
    if zone is None:
        raise KitError(f"{text!r} has no time zone. Set `timezone` in course.toml, or add +01:00.")
    return time.replace(tzinfo=zone).astimezone(UTC)


def _parse(plain: str, text: str, day_first: bool, default: datetime) -> datetime:
    from dateutil import parser

    def known_zones(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise KitError(f"{text!r} names the zone {name}, which is not unique. Use an offset.")
        return offset

    try:
        with warnings.catch_warnings(action="ignore"):
            time = parser.parse(plain, dayfirst=day_first, default=default, tzinfos=known_zones)
        time.utcoffset()  # raises if the offset is out of range
        return time
    except (ValueError, OverflowError, ArithmeticError):
        raise KitError(f"{text!r} is not a date. {_EXAMPLE}") from None
