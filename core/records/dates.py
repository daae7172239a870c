"""Dates as people type them, and as the product writes them."""

import re
from datetime import UTC, date, datetime, timedelta

from core import CheckpointError

_FILLERS = datetime(2001, 1, 1), datetime(2004, 3, 3, 23)  # noqa: DTZ001


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def parse_moment(text: str, end_of_day: bool = False) -> float:
    """In the site's local time unless it names a zone. A date that could be read two ways is refused."""
    from dateutil.parser import parse

    text = text.strip()
    year_first = re.match(r"\d{4}", text) is not None
    orders = [(False, True)] if year_first else [(False, False), (True, False), (False, True)]
    try:
        readings = {
            tuple(parse(text[:64], default=each, dayfirst=day, yearfirst=year) for each in _FILLERS)
            for day, year in orders
        }
    except (ValueError, OverflowError):
        raise CheckpointError(f"{text!r} is not a date. Write it as 2030-12-31") from None
    days: set[date] = {moment.date() for reading in readings for moment in reading}
    if len(days) > 1 or not 1971 <= min(days).year <= 2999:
        raise CheckpointError(f"The date {text!r} could mean more than one day. Write it as 2030-12-31")
    moment, other = readings.pop()
    has_no_time = moment.hour != other.hour
    return (moment + timedelta(days=end_of_day and has_no_time)).timestamp()


def parse_expiry(text: str) -> float | None:
    """A day counts to its end."""
    return None if text.strip().casefold() in ("", "never") else parse_moment(text, end_of_day=True)
