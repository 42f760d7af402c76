"""A scripted model on loopback, for any agent host."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def sse(events):
    """Server-sent events, each named after its `type` if it has one."""
    chunks = (
        (f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else "")
        + f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
        for event in events
    )
    return "text/event-stream", "".join(chunks)


@contextmanager
def model_server(respond):
    """Serve `respond(path, body) -> (content type, text)`; yield the URL, requests and times."""
    requests, arrivals = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            requests.append(body)
            arrivals.append(time.perf_counter())
            content_type, text = respond(self.path, body)
            data = text.encode()
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests, arrivals
        finally:
            server.shutdown()
