import pytest

from hookpm_runtime import block, context, deny, rewrite
from support.runtime import Vendor


@pytest.fixture
def vendor(lab):
    return Vendor(lab)


def test_rewrites_chain_and_the_guard_sees_the_last(vendor):
    for name in "ab":
        vendor.handler(name, f"return rewrite(args={{'command': event.command + ' {name}'}})")
    vendor.handler("c", "return context(event.command)")
    assert vendor.answer(command="ls") == rewrite(args={"command": "ls a b"}) | context("ls a b")


def test_a_deny_beats_an_ask_and_ends_the_chain(vendor, lab):
    vendor.handler("a", "return ask('maybe')")
    vendor.handler("b", "return deny('no')")
    vendor.handler("c", "open('ran', 'w')")
    assert vendor.answer() == deny("no")
    assert not (lab.repo / "ran").exists()


def test_stop_reasons_are_joined(vendor):
    for name in "ab":
        vendor.handler(name, f"return block('{name}')", event="agentStop")
    assert vendor.answer("agentStop") == block("a\n\nb")
