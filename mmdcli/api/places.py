"""Where a refset lives, a file or an object store, and how its writers keep out of each other's way."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from mmdcli.errors import InputError
from mmdcli.files import ChangedError, writing_alone
from mmdcli.refset import envelope
from mmdcli.sources import uris
from mmdcli.sources.extras import needs_extra

Place = str | os.PathLike[str]
Write = Callable[[bytes], None]
SCHEMES = ("s3", "gs", "az", "abfs", "abfss")
# Each tells the S3 client how to sign in. With none, it asks the machine's metadata service.
SIGN_INS = ("AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_")


def is_remote(place: Place) -> bool:
    return isinstance(place, str) and uris.scheme(place) in SCHEMES


def shown(place: Place) -> str:
    """Without any credentials."""
    return uris.shown(os.fspath(place)) if is_remote(place) else os.fspath(place)


def names_refset(place: Place) -> bool:
    """An object is known by its name alone."""
    if is_remote(place):
        return shown(place).lower().endswith(envelope.SUFFIX)
    return place != "-" and envelope.is_refset(place)


def read(place: Place) -> bytes:
    if not is_remote(place):
        return envelope.read(place)
    with _store(os.fspath(place), "read") as (store, key):
        return bytes(store.get(key).bytes())


def writing(place: Place) -> AbstractContextManager[Write]:
    """Gives a function that replaces the refset, or raises `ChangedError` if another did so since the entry.

    Other writers of a file wait for its lock. An object store has no locks, and checks the version itself.
    """
    if is_remote(place):
        return _writing_object(os.fspath(place))
    if uris.scheme(os.fspath(place)):
        raise InputError(
            f"cannot write {uris.shown(os.fspath(place))}: give a local file, or a URI that starts with "
            "s3://, gs:// or az://"
        )
    return writing_alone(Path(place))


@contextmanager
def _writing_object(uri: str) -> Iterator[Write]:
    if not names_refset(uri):
        raise InputError(f"cannot write {shown(uri)}: in an object store, end the name in {envelope.SUFFIX}")
    with _store(uri, "write") as (store, key):
        from obstore.exceptions import AlreadyExistsError, PermissionDeniedError, PreconditionError

        try:
            found = store.head(key)
            mode = {name: found[name] for name in ("e_tag", "version") if found[name]}
        except (FileNotFoundError, PermissionDeniedError):  # whoever may not list gets 403 for a missing key
            mode = None

    def write(content: bytes) -> None:
        with _store(uri, "write") as (store, key):
            try:
                store.put(key, content, mode="create" if mode is None else mode, use_multipart=False)
            except (PreconditionError, AlreadyExistsError):
                # The client sends a write again if the answer is lost, and may then meet its own first try.
                if bytes(store.get(key).bytes()) != content:
                    raise ChangedError(shown(uri)) from None

    yield write


@contextmanager
def _store(uri: str, verb: str) -> Iterator[tuple[Any, str]]:
    """The bucket, and the object's key in it. Whatever goes wrong becomes a message with no secret in it."""
    with needs_extra("store", shown(uri), "a saved baseline in an object store"):
        from obstore import exceptions
        from obstore.store import from_url
    # In an Azure URI, what stands before the @ is the container.
    parts = urlsplit(uri if uri.lower().startswith("abfs") else shown(uri))
    try:
        yield from_url(f"{parts.scheme}://{parts.netloc}", **_options(uri)), unquote(parts.path.lstrip("/"))
    except InputError:
        raise
    except FileNotFoundError:
        cure = "no such object; make it with `mmdcli refset build`" if verb == "read" else "no such bucket"
        raise InputError(f"cannot {verb} {shown(uri)}: {cure}") from None
    except (exceptions.BaseError, OSError, ValueError) as error:
        cause = uris.scrubbed(" ".join(str(error).partition("Debug source")[0].split()), uri)
        cure = "check the address, and the credentials in the environment"
        if verb == "read" and isinstance(error, exceptions.PermissionDeniedError):
            cure += (
                ". Without the right to list the bucket, this is also the answer if there is no such object"
            )
        raise InputError(
            f"cannot {verb} {shown(uri)}: {cause.partition(' <?xml')[0].rstrip(':.')}; {cure}"
        ) from None


def _options(uri: str) -> dict[str, Any]:
    options: dict[str, Any] = uris.client_options(uri)
    if uris.scheme(uri) != "s3":
        return options
    endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
    if options.pop("aws_allow_http", None) or endpoint.startswith("http://"):
        options["client_options"] = {"allow_http": True}
    # The client does not heed this switch of the AWS tools by itself.
    is_off = os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true"
    if is_off and "aws_access_key_id" not in options and not any(n.startswith(SIGN_INS) for n in os.environ):
        options["skip_signature"] = True
    return options
