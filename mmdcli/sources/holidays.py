"""The dates that --holidays names: those of a country, or those in a file."""

import os
import re
from datetime import date
from pathlib import Path

from mmdcli.errors import InputError
from mmdcli.sources.extras import needs_extra

COUNTRY = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,3})?")
YEARS_AHEAD = 30  # of a country's holidays are saved, so that judging a batch needs no library


def read_holidays(source: str, first_year: int, last_year: int) -> dict[str, str]:
    """Each holiday's name, by its ISO date. One without a name is called after its month and day."""
    if os.path.exists(source) or not COUNTRY.fullmatch(source):
        return _in_file(source)
    with needs_extra("holidays", f"--holidays {source}", "a country code"):
        import holidays
    country, _, region = source.upper().partition("-")
    years = range(first_year, last_year + YEARS_AHEAD + 1)
    try:
        found = holidays.country_holidays(country, region or None, years)
    except NotImplementedError:
        raise InputError(
            f"--holidays {source} is no file, and no known country or region; give a code such as US or DE-BY"
        ) from None
    return {day.isoformat(): name for day, name in sorted(found.items())}


def _in_file(path: str) -> dict[str, str]:
    try:
        lines = Path(path).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(
            f"cannot read --holidays {path}: {error.strerror}; give a file of dates, or a code such as US"
        ) from error
    found = {}
    for number, line in enumerate(lines, 1):
        written, _, name = re.sub(r"[\s,;\"]+", " ", line.partition("#")[0]).strip().partition(" ")
        if not written or (number == 1 and not re.search(r"\d", written)):  # a header
            continue
        try:
            day = date.fromisoformat(written)
        except ValueError:
            raise InputError(f"{path}, line {number}: a holiday is a date such as 2024-12-25") from None
        found[day.isoformat()] = name or f"{day:%m-%d}"
    if not found:
        raise InputError(f"--holidays {path} has no dates; write one a line, such as 2024-12-25")
    return found
