"""Dates as ISO text, as precise as the record makes them. Day and month are never guessed."""

import datetime
import re
from contextlib import suppress
from functools import lru_cache

from sgfscan.formats.eras import lunar_year, with_western_years
from sgfscan.formats.spellings import UNKNOWN, Unreadable, plain, with_digits

_ISO_DAY = re.compile(r"(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}")
_YEAR = r"(?<![0-9])(?P<year>[0-9]{4})(?![0-9])"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = rf"\b(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_ORDINAL = r"(?![0-9:])(?:st|nd|rd|th)?"
# Of several days, as in `14/15` or `8th and 9th`, the first.
_LATER_DAYS = rf"(?:\.?\s*(?:[-–~,/&+]|,?\s*and|to)\s*[0-9]{{1,2}}{_ORDINAL})*"
_DAY = rf"(?<![0-9:])(?P<day>[0-9]{{1,2}}){_ORDINAL}{_LATER_DAYS}"
_SMALL = "[0-9]{1,2}(?![0-9])"
# The one that starts first in the text wins, and then the one listed first.
_FORMS = tuple(
    re.compile(form)
    for form in (
        rf"{_YEAR}\s*[-./年년]\s*(?P<month>{_SMALL})(?:\s*[-./月월]\s*(?P<day>{_SMALL}))?",
        rf"{_YEAR} (?P<month>{_SMALL}) (?P<day>{_SMALL})",
        r"^(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})(?:[0-9]{4}|[0-9]{6})?(?![0-9])",
        rf"(?<![0-9])(?P<one>{_SMALL})[-./ ]+(?P<other>{_SMALL})[-./ ]+{_YEAR}",
        rf"{_YEAR}[-. /]+{_MONTH_NAME}(?:[-. /]+{_DAY})?",
        rf"{_DAY}[-. /]*(?:of )?{_MONTH_NAME}[-., /]*{_YEAR}",
        rf"{_MONTH_NAME}[-. /]*(?:{_DAY}[-., /]*)?(?:[0-9]+:[0-9:]+ )?{_YEAR}",
        _YEAR,
    )
)
_WEEKDAY = re.compile(
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,]? *"
)
# In `14-15.3.1988` and `3/14-15/1988`, a later day would be taken for the day or the month.
_DAYS_THEN_MONTH = re.compile(rf"^({_SMALL}){_LATER_DAYS}([-./]{_SMALL}[-./][0-9]{{4}})")
_MONTH_THEN_DAYS = re.compile(rf"^({_SMALL}/{_SMALL})[-–~,&]{_SMALL}(/[0-9]{{4}})")
_FIRST_OF_TWO_MONTHS = re.compile(
    rf"^(?:(?P<before>{_SMALL}){_ORDINAL}{_LATER_DAYS}\s*)?{_MONTH_NAME}\s*(?P<after>{_SMALL})?"
)


@lru_cache(maxsize=8192)
def read_date(written: str) -> str | None:
    """Of a list or range, the first date."""
    if _ISO_DAY.fullmatch(written):
        with suppress(ValueError):
            return datetime.date.fromisoformat(written).isoformat()
    text = _WEEKDAY.sub("", with_western_years(with_digits(plain(written))))
    text = _DAYS_THEN_MONTH.sub(r"\1\2", _MONTH_THEN_DAYS.sub(r"\1\2", text))
    if UNKNOWN.fullmatch(text):
        return None
    matches = filter(None, (form.search(text) for form in _FORMS))
    match = min(matches, key=re.Match.start, default=None)
    if match is None and (lunar := lunar_year(text)):
        if "月" in text:
            raise Unreadable("the month and day are lunar; only the year was kept", str(lunar))
        return str(lunar)
    if match is None or not 100 <= int(match["year"]) <= 2200:
        raise Unreadable("not a date with a four-digit year")
    year, parts = match["year"], match.groupdict()
    if re.search(_MONTH_NAME, text[: match.start()]):
        # `31 March - 1 April 1988`, unless the range runs over New Year.
        first = _FIRST_OF_TWO_MONTHS.match(text)
        if not first or parts.get("month") not in _MONTHS[_MONTHS.index(first["month"]) :]:
            raise Unreadable("the first date of the range has no year of its own")
        parts = {"month": first["month"], "day": first["before"] or first["after"]}
    if "one" in parts:
        month, day = sorted((int(parts["one"]), int(parts["other"])))
        if month != day and day <= 12:
            raise Unreadable("day and month cannot be told apart; only the year was kept", year)
    else:
        name = parts.get("month") or "0"
        month = _MONTHS.index(name) + 1 if name in _MONTHS else int(name)
        day = int(parts.get("day") or 0)
    if not month:
        return year
    try:
        return datetime.date(int(year), month, day or 1).isoformat()[: 10 if day else 7]
    except ValueError:
        raise Unreadable("there is no such day") from None
