"""Take a URI apart, and show it without its secrets."""

import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

# A password may hold a slash. A port is no password, and an @ further down the path is part of a name.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/:\[]*:(?!\d+(?:[/?#]|$))[^@]*@)?(?:[^/?#]*@)?")


def scheme(location: str) -> str | None:
    found = re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://", location)
    return found[1].lower() if found else None


def shown(uri: str) -> str:
    """Without its credentials and its options."""
    return re.sub(r"\?[^#]*", "", _CREDENTIALS.sub("", uri, count=1), count=1)


def encoded(uri: str) -> str:
    """With the spaces, brackets and accents of its path escaped, so that a key can be typed as it is."""

    def escaped(found: re.Match[str]) -> str:
        return found[1] + quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", found[2]), safe="/%*=:@+")

    return re.sub(rf"^([^/]*//{_CREDENTIALS.pattern}[^/?]*)([^?]*)", escaped, uri)


def scrubbed(message: str, uri: str) -> str:
    """A library's message, which may quote the URI or any piece of it."""
    if (found := _CREDENTIALS.search(uri)) is None:
        return message
    message = message.replace(uri, shown(uri)).replace(encoded(uri), shown(uri))
    secrets = found[0].rstrip("@").split(":", 1)
    secrets += re.findall(r"(?i)[?&][\w-]*(?:key|secret|token|password|sig)[\w-]*=([^&#]+)", uri)
    for secret in filter(None, [*secrets, *map(unquote, secrets)]):
        message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", message)
    return message


def client_options(uri: str) -> dict[str, str]:
    """What an S3 URI says to pyarrow, in the words of the client that deltalake and obstore share."""
    parts = urlsplit(uri)
    if parts.scheme != "s3":
        return {}
    given = dict(parse_qsl(parts.query))
    scheme, endpoint = given.get("scheme", "https"), given.get("endpoint_override", "")
    options = {
        "aws_access_key_id": unquote(parts.username or ""),
        "aws_secret_access_key": unquote(parts.password or ""),
        "aws_region": given.get("region", ""),
        "aws_endpoint_url": endpoint and (endpoint if "://" in endpoint else f"{scheme}://{endpoint}"),
        "aws_allow_http": "true" if scheme == "http" or endpoint.startswith("http://") else "",
    }
    return {name: value for name, value in options.items() if value}
