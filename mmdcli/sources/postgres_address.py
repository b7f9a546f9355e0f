"""Cut a PostgreSQL address into what the server needs, what may be shown, and what follows the #."""

import re
from typing import NamedTuple

from mmdcli.errors import InputError
from mmdcli.sources import sql

_URI = re.compile(
    r"(?:(?P<user>[^/]*)@)?"
    r"(?P<place>(?:(?:\[[^]@]*\]|[^:,/?#@]*)(?::\d+)?,?)*+(?:/[^?#@]*)?)"
    r"(?P<options>\?[^#]*)?(?:#(?P<part>.*))?",
    re.S,
)
BAD_URI = (
    "the PostgreSQL address is malformed, and is not shown as it may hold a password. Write it as "
    "postgresql://user@host:port/database#table, and put the password in PGPASSWORD or percent-encode it"
)


class Address(NamedTuple):
    name: str  # without the user, the password and the options
    uri: str  # for libpq
    part: str | None


def address(location: str) -> Address:
    """An address that could be cut in two ways is refused: the wrong way would show part of a password."""
    found = _URI.fullmatch(location.partition("://")[2])
    if found is None:
        raise InputError(BAD_URI)
    user, place, options, part = found.groups("")
    cut_password = not sql.is_query(part) and re.search("[#@]", part)
    if "password=" in user or (cut_password and (not user or "password=" in options)):
        raise InputError(BAD_URI)
    login = user.replace("@", "%40") + "@" if user else ""
    name = f"postgresql://{place}" + (f"#{part}" if part else "")
    return Address(name, f"postgresql://{login}{place}{options}", part or None)
