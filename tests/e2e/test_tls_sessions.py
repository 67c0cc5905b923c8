"""Resuming a TLS session saves time, and never costs a read or lets a write reach an unknown certificate."""

import contextlib
import select
import socket
import socketserver
import ssl
import threading

import pytest
from rig.bastion import OPERATOR
from rig.bmc import CONTROL
from rig.reader import running_reader
from rig.support import make_certificate

CLOSING = [{"headers": {"Connection": "close"}}]
PRE_SHARED_KEY = 41


def offers_session(hello):
    """Whether a ClientHello has the extension that resumes a session (RFC 8446, 4.1.2)."""
    def after(start, size):
        return start + size + int.from_bytes(hello[start:start + size], "big")

    place = after(after(after(43, 1), 2), 1) + 2
    while place < len(hello) and int.from_bytes(hello[place:place + 2], "big") != PRE_SHARED_KEY:
        place = after(place + 2, 2)
    return place < len(hello)


class Front(socketserver.ThreadingTCPServer):
    """Python's TLS before a plain mock. Unlike the mock, it keeps its ticket keys under a new certificate."""
    daemon_threads = True

    def __init__(self, bmc, certificate):
        super().__init__(("127.0.0.1", 0), None)
        self.bmc, self.offers, self.answer_to_offers = bmc, 0, None
        self.certificate, self.full_handshakes = certificate, 0
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.forget_sessions()

    def forget_sessions(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.certificate)
        self.context = context

    def finish_request(self, request, client_address):
        with contextlib.suppress(OSError):
            size = 5 + int.from_bytes(request.recv(5, socket.MSG_PEEK | socket.MSG_WAITALL)[3:], "big")
            if offers_session(request.recv(size, socket.MSG_PEEK | socket.MSG_WAITALL)):
                self.offers += 1
                if self.answer_to_offers is not None:
                    request.recv(size)
                    return request.sendall(self.answer_to_offers)
            with self.context.wrap_socket(request, server_side=True) as client:
                self.full_handshakes += not client.session_reused
                with socket.create_connection(("127.0.0.1", self.bmc.port)) as mock:
                    while data := (ready := select.select([client, mock], [], [])[0][0]).recv(65536):
                        (mock if ready is client else client).sendall(data)


@pytest.fixture
def front(rack, mock):
    certificate = make_certificate(rack.home, "first")
    with Front(mock(http=True, rules=CLOSING), certificate) as server:
        rack.add("a", redfish=server.address, ca_file=certificate[0])
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def overall(result):
    return result.data["overall"]


def handshakes(bmc):
    stats = bmc.stats()
    return stats["full_handshakes"], stats["resumed_handshakes"] > 0


@pytest.mark.parametrize("old_tls", [False, True])
def test_a_new_connection_is_resumed_and_a_new_certificate_is_still_refused(rack, mock, old_tls):
    bmc = mock(rules=CLOSING, args=["--old-tls"] * old_tls)
    rack.add("a", bmc, tls_legacy=old_tls)
    with running_reader(rack) as reader:
        assert overall(reader.run("health", "a")) == "OK" and handshakes(bmc) == (1, True)
        bmc.forget()
        assert overall(reader.run("health", "a")) == "OK" and handshakes(bmc) == (0, True)
        bmc.new_certificate()
        bmc.forget()
        assert reader.run("health", "a").entry["error_kind"] == "certificate" and not bmc.requests()


def test_a_session_of_one_target_vouches_for_no_other(rack, mock):
    bmc = rack.add("a", mock())
    rack.add("b", bmc, tls_fingerprint="0" * 64)
    with running_reader(rack) as reader:
        assert overall(reader.run("health", "a")) == "OK"
        assert reader.run("health", "b").entry["error_kind"] == "certificate"


def test_a_bmc_that_resumes_nothing_is_read_all_the_same(rack, mock):
    bmc = rack.add("a", mock(resumption=False, rules=CLOSING))
    assert overall(rack.run("--json", "health", "a")) == "OK" and bmc.stats()["resumed_handshakes"] == 0


@pytest.mark.parametrize("answer", [b"", bytes.fromhex("15030300020250")], ids=["hangs up", "internal error"])
def test_a_bmc_that_fails_on_an_offered_session_is_asked_again_without_it(rack, front, answer):
    front.answer_to_offers = answer
    result = rack.run("--json", "health", "a")
    assert (overall(result), result.err) == ("OK", "") and front.offers > 0


def test_a_declined_session_is_replaced_by_the_new_one(rack, front):
    with running_reader(rack) as reader:
        assert overall(reader.run("health", "a")) == "OK"
        front.forget_sessions()
        front.full_handshakes = 0
        assert overall(reader.run("health", "a")) == "OK" and front.full_handshakes > 0
        front.offers = front.full_handshakes = 0
        assert overall(reader.run("health", "a")) == "OK" and front.offers > 0 and front.full_handshakes == 0


def test_a_session_that_outlives_its_certificate_ends_an_hour_after_the_full_handshake(rack, front):
    clock = rack.file("readable/clock", "+0")
    shifted = {"LD_PRELOAD": "/usr/$LIB/faketime/libfaketimeMT.so.1", "FAKETIME_TIMESTAMP_FILE": str(clock),
               "FAKETIME_NO_CACHE": "1", "DONT_FAKE_MONOTONIC": "0", "NO_FAKE_STAT": "1",
               "SSL_CERT_DIR": str(clock.parent)}  # a folder that the confined reader may open
    with running_reader(rack, shifted) as reader:
        assert overall(reader.run("health", "a")) == "OK"
        front.context.load_cert_chain(*make_certificate(rack.home, "second"))
        rack.file("later", "+50m").rename(clock)
        assert overall(reader.run("health", "a")) == "OK"
        rack.file("later", "+61m").rename(clock)
        front.bmc.forget()
        assert reader.run("health", "a").entry["error_kind"] == "certificate" and not front.bmc.requests()


def test_a_session_that_outlives_its_certificate_carries_reads_and_no_write(rack, bastion, front):
    authority = bastion.file("ca.pem", (rack.home / "first.pem").read_text())
    bastion.add("a", front.bmc, redfish=front.address, tls_fingerprint=None, ca_file=str(authority))
    write = ("--allow", "power", "power", "a", "nmi", "--yes", "a")
    assert bastion.start().run(OPERATOR, *write).code == 0
    front.context.load_cert_chain(*make_certificate(rack.home, "second"))
    front.bmc.forget()
    assert overall(bastion.run(OPERATOR, "--json", "health", "a")) == "OK"
    refused = bastion.run(OPERATOR, *write)
    assert refused.code != 0 and "certificate" in refused.out + refused.err
    assert CONTROL.user not in {request.user for request in front.bmc.requests()}
