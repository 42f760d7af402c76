"""A fault of ssh-keygen or of the pinned key is not reported as a bad signature."""

import os

import pytest

from hookpm.errors import HookpmError
from hookpm.model import Registry
from support.lab import write
from support.programs import program


@pytest.fixture
def signed(index, publish, new_key):
    key = new_key()
    publish("fmt", "1.0.0", "--sign", key)
    return Registry("acme", index=str(index), key=key.with_suffix(".pub").read_text())


def error_of(sources, registry):
    with sources(registry) as opened, pytest.raises(HookpmError) as caught:
        opened.check("acme")
    return caught.value


def test_an_old_broken_or_missing_ssh_keygen_is_named(lab, sources, signed, publish):
    real, folder = program("ssh-keygen"), lab.root / "bin"
    os.environ["PATH"] = str(folder)
    assert "is not on PATH" in error_of(sources, signed).message

    write(folder, {"ssh-keygen": "#!/bin/sh\necho 'No user exists for uid 1234' >&2; exit 255\n"})
    assert error_of(sources, signed).message.endswith(": No user exists for uid 1234.")

    # The real program answers an option that it lacks as a version before 8.1 answers -Y.
    write(folder, {"ssh-keygen": f"#!/bin/sh\nexec {real} -9\n"})
    old = error_of(sources, signed)
    assert old.message == f"{folder}/ssh-keygen is too old for a signed index."
    assert "OpenSSH 8.1" in old.hint
    env = {"PATH": f"{folder}:{lab.env['PATH']}"}
    assert "too old" in publish("fmt", "1.1.0", "--sign", lab.root / "key", code=1, env=env).stderr


def test_a_truncated_key_is_told_from_a_damaged_signature(sources, signed, index):
    truncated = Registry("acme", index=signed.index, key=signed.key[:40])
    assert "cannot read the key" in error_of(sources, truncated).message
    root = index / "signed" / "root"
    root.write_bytes(root.read_bytes().partition(b"\n")[0] + b"\nno signature")
    assert "is not valid for the pinned key" in error_of(sources, signed).message
