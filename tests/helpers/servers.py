"""HTTP servers on loopback that play a receiver of reports, well or badly."""

import json
import socket
import ssl
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NO_PROXY = {"no_proxy": "*", "NO_PROXY": "*"}


@dataclass
class Reply:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: str = "{}"


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes

    def envelope(self):
        """A Sentry envelope's header, and its items by type. Lengths must be exact."""
        header, _, rest = self.body.partition(b"\n")
        items = {}
        while rest:
            line, _, rest = rest.partition(b"\n")
            item = json.loads(line)
            items[item["type"]] = json.loads(rest[:item["length"]])
            assert rest[item["length"]] == ord("\n")
            rest = rest[item["length"] + 1:]
        return json.loads(header), items

    def log_record(self):
        [resource] = json.loads(self.body)["resourceLogs"]
        [record] = resource["scopeLogs"][0]["logRecords"]
        return resource["resource"], record


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(Request(self.path, dict(self.headers), body))
        reply = self.server.replies.pop(0) if self.server.replies else Reply()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, replies, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests = list(replies), []
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        self.dsn = dsn_for(self.url)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)


def dsn_for(url):
    return url.replace("://", "://publickey@") + "/7"


@contextmanager
def receiver(*replies, certificate=None):
    """Gives the replies in turn, and then says 200 to everything."""
    with Receiver(replies, certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def dead_receiver(stalls=False):
    """The URL of a port that refuses connections, or takes them and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if stalls:
            port.listen()
        yield f"http://127.0.0.1:{port.getsockname()[1]}"
