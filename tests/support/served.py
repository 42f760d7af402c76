"""A running `hookpm serve`."""

import subprocess
from contextlib import contextmanager

import httpx

from support.lab import HOOKPM

TOKEN = "a-token-for-the-tests-only"


class Server:
    def __init__(self, process, url, log, client):
        self.process, self.url, self.log, self.client = process, url, log, client

    def post(self, route, **payload):
        response = self.client.post(route, json=payload)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def serving(lab, *flags, verify=True):
    log = lab.root / "serve.log"
    env = {**lab.env, "HOOKPM_SERVE_TOKEN": TOKEN, "TMPDIR": str(lab.root)}
    command = [*HOOKPM, "serve", "--port", "0", *map(str, flags)]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, cwd=lab.repo, env=env, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            line = process.stdout.readline()
            assert line.startswith("Listening on "), log.read_text()
            url, headers = line.split()[-1], {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(
                base_url=url, headers=headers, timeout=60, trust_env=False, verify=verify
            ) as client:
                yield Server(process, url, log, client)
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()
