"""Real servers on loopback: git over HTTP, nginx with TLS, and a file server with faults."""

import base64
import contextlib
import os
import shutil
import socket
import subprocess
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from support.programs import missing, program


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)


@contextlib.contextmanager
def _serving(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.stopped = threading.Event()
    server.handle_error = lambda *_: None  # clients hang up on purpose
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.stopped.set()
        server.shutdown()
        server.server_close()


@contextlib.contextmanager
def file_server(folder):
    """Serve a folder. `faults[part of a path]` lists functions that answer the next requests."""
    faults, requests = {}, []

    class Handler(_QuietHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=folder)

        def do_GET(self):
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, time=time.time()))
            pending = next((x for part, x in faults.items() if part in self.path and x), None)
            respond = pending.pop(0) if pending else SimpleHTTPRequestHandler.do_GET
            respond(self)

    with _serving(Handler) as server:
        server.faults, server.requests = faults, requests
        yield server


def git_server(lab, login):
    """`git http-backend` for the lab's remotes, behind the password in `user:password`."""
    expected = f"Basic {base64.b64encode(login.encode()).decode()}"

    class Handler(_QuietHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Authorization") != expected:
                return self.answer(401, WWW_Authenticate='Basic realm="git"')
            path, _, query = self.path.partition("?")
            request = {
                "GIT_PROJECT_ROOT": str(lab.remotes),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }
            command, env = ["git", "http-backend"], {**lab.env, **request}
            output = subprocess.run(command, input=body, env=env, capture_output=True).stdout
            head, _, content = output.partition(b"\r\n\r\n")
            headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
            return self.answer(int(headers.pop("Status", "200")[:3]), content, **headers)

        do_POST = do_GET

    return _serving(Handler)


def self_signed(lab, folder):
    """Write a certificate for the loopback addresses. Return its file and its key's file."""
    lab.run(
        *(program("openssl"), "req", "-x509", "-nodes", "-days", "2", "-subj", "/CN=hookpm test"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
        *("-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost", "-keyout", "key.pem"),
        *("-out", "certificate.pem"),
        cwd=folder,
    )
    return folder / "certificate.pem", folder / "key.pem"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def raw_server(respond):
    """Call `respond(socket, stopped)` for each connection. `stopped` is set when the test ends."""
    with _serving(lambda connection, _, server: respond(connection, server.stopped)) as server:
        yield server


@contextlib.contextmanager
def socks_proxy(user, password):
    """Run a SOCKS5 proxy that requires a login. Yields its port."""
    port = free_port()
    if not (path := shutil.which("microsocks", path=os.defpath)):  # No option makes it exit with 0.
        missing("microsocks is not installed")
    command = [path, "-i", "127.0.0.1", "-p", str(port), "-u", user, "-P", password]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                assert process.poll() is None
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            yield port
        finally:
            process.terminate()


_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
  log_format plain '$status $uri';
  access_log access.log plain;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    root "{folder}";
    set $realm hooks;
    if ($http_authorization = "Bearer {token}") {{ set $realm off; }}
    auth_basic $realm;
    auth_basic_user_file readers;
  }}
}}
"""


@contextlib.contextmanager
def nginx(lab, folder, token):
    """Serve a folder over TLS to whoever has the token. `log()` gives new `status path` lines."""
    prefix = lab.root / "nginx"
    prefix.mkdir()
    certificate, _ = self_signed(lab, prefix)
    port = free_port()
    (prefix / "nginx.conf").write_text(_NGINX.format(port=port, folder=folder, token=token))
    (prefix / "readers").write_text(f"reader:{{PLAIN}}{token}\n")  # This is a browser's login.
    command = [program("nginx"), "-p", prefix, "-c", "nginx.conf", "-e", "error.log"]
    with subprocess.Popen(command, env=lab.env) as process:
        try:
            # The pid file is written once the port is bound.
            while not (prefix / "nginx.pid").exists():
                assert process.poll() is None, (prefix / "error.log").read_text()
                time.sleep(0.01)
            with (prefix / "access.log").open() as log:
                yield SimpleNamespace(
                    url=f"https://127.0.0.1:{port}",
                    port=port,
                    certificate=str(certificate),
                    log=lambda: log.read().splitlines(),
                )
        finally:
            process.terminate()
