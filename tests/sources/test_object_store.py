"""What an object store answers when listing is not allowed, and when the answer to a write is lost."""

import os
import threading
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mmdcli.api import places
from mmdcli.errors import InputError
from mmdcli.files import ChangedError


class OneObject(BaseHTTPRequestHandler):
    """A bucket that may not be listed. It fails so many writes after it has done them."""

    def do_HEAD(self):
        self.answer(403) if self.server.content is None else self.answer(200, self.server.content)

    do_GET = do_HEAD

    def do_PUT(self):
        sent, server = self.rfile.read(int(self.headers["Content-Length"])), self.server
        if self.headers["If-Match"] != (None if server.content is None else self.tag()):
            return self.answer(412)
        server.content, server.lost = sent, server.lost - 1
        return self.answer(200 if server.lost < 0 else 500)

    def tag(self):
        return f'"{zlib.crc32(self.server.content or b"")}"'

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("ETag", self.tag())
        self.send_header("Last-Modified", self.date_time_string())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    """On loopback. Its URI names the endpoint, the region and the keys, so nothing else is contacted."""
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), OneObject) as server:
        options = f"scheme=http&endpoint_override=127.0.0.1:{server.server_port}&region=us-east-1"
        server.uri, server.content, server.lost = f"s3://dummy:secret@gates/a.refset?{options}", None, 0
        monkeypatch.setenv("AWS_METADATA_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("before", [None, b"old"])
@pytest.mark.parametrize("lost", [0, 1])
def test_a_write_lands(server, before, lost):
    server.content, server.lost = before, lost
    with places.writing(server.uri) as write:
        write(b"new")
    assert places.read(server.uri) == b"new"


@pytest.mark.parametrize("before", [None, b"old"])
def test_another_writer_s_work_stands(server, before):
    server.content = before
    with places.writing(server.uri) as write, pytest.raises(ChangedError):
        server.content = b"theirs"
        write(b"ours")
    assert server.content == b"theirs"


def test_reading_a_missing_object_names_both_causes(server):
    with pytest.raises(InputError, match=r"credentials.* no such object"):
        places.read(server.uri)
