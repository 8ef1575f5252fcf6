"""Plays an OpenTelemetry collector on loopback, and prints each request on a line."""

from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.path, self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.send_response(200)
        self.end_headers()


server = HTTPServer(("127.0.0.1", 4318), Handler)
print("ready", flush=True)
server.serve_forever()
