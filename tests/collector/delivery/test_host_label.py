"""The default host label on a Mac, against a stand-in for `ioreg`."""

import hashlib
import os

import pytest

from agentteam.collector.delivery import host_label

EVERY_MACS_ADDRESS = 0x020000000000


@pytest.fixture
def mac(monkeypatch):
    def become(hardware_id):
        listing = f'+-o Mac <class IOPlatformExpertDevice>\n  "IOPlatformUUID" = "{hardware_id}"'
        monkeypatch.setattr(host_label, "_IOREG", ["/bin/echo", listing])
        host_label.default_host.cache_clear()
        return host_label.default_host()

    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("uuid.getnode", lambda: EVERY_MACS_ADDRESS)
    yield become
    host_label.default_host.cache_clear()


def test_each_mac_has_a_label_of_its_own_whatever_its_name(mac, monkeypatch):
    first = mac("AAAA-1")
    monkeypatch.setattr("platform.node", lambda: "dhcp-17.example")
    assert mac("BBBB-2") != first == mac("AAAA-1")


def test_a_label_made_from_the_shared_address_is_replaced(mac):
    own = mac("AAAA-1")
    shared = hashlib.sha256(f"agentteam host {EVERY_MACS_ADDRESS} {os.getuid()}".encode())
    assert host_label.upgraded_host(shared.hexdigest()[:12]) == own
    assert host_label.upgraded_host("0123456789ab") == "0123456789ab"
