"""Hands out queue tickets."""

from http.server import BaseHTTPRequestHandler, HTTPServer

issued: list[str] = []


class Tickets(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        issued.append(self.path)
        body = str(len(issued)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", 8080), Tickets).serve_forever()
