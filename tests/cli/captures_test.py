"""Routes out of captures, and out of the text that tcpdump and tshark make of them."""

import gzip
import json
import os
import random
import re
import subprocess

import pytest

from tests.cli.command import Cli, as_saved
from tests.cli.packets import ACK, KEEPALIVE, LINKS, Connection, open_message, pcap, pcap_records
from tests.cli.routes import LOCAL, unsigned
from tests.e2e.harness import PATIENCE, program, serve, short_folder
from tests.e2e.oracle import Key, SignedPath, update_of, write_router_keys

PEER, OWN = Key(4200000001), Key(LOCAL)
PATHS = [SignedPath(1, bytes([24, 10, 0, i])).extended(PEER, LOCAL) for i in range(30)]
STREAM = b"".join(path.update() for path in PATHS)
PREFIXES = [f"10.0.{i}.0/24" for i in range(30)]
OPENS = open_message(PEER.asn), open_message(LOCAL)
VALIDATE = "path validate --json"
KNOWING = f"{VALIDATE} --local-as {LOCAL}"


@pytest.fixture(scope="module")
def server():
    with (
        short_folder() as folder,
        serve("--router-keys", write_router_keys(folder / "keys", [PEER, OWN])) as running,
    ):
        yield running


@pytest.fixture
def cli(server, tmp_path):
    return Cli(tmp_path, server.target)


def valid(result):
    return [row["prefix"] for row in result.rows if row["state"] == "valid"]


def session(version=4, size=500):
    it = Connection(version)
    return it.start(*OPENS) + it.send(0, STREAM, size) + [it.packet(1, flags=ACK)]


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("version", [4, 6])
def test_every_link_and_the_ases_from_the_opens(cli, link, version):
    result = cli(VALIDATE, stdin=pcap(session(version), link, "<>"[version == 6]))
    assert valid(result) == PREFIXES
    first = result.rows[0]
    address = "192.0.2.1" if version == 4 else "2001:db8::1"
    assert (first["peer_as"], first["peer_address"]) == (PEER.asn, address)
    assert (first["packet"], first["time"]) == (5, 1700000000)


def test_pcapng_as_wireshark_writes_it(cli):
    cli.write("old", pcap(session()))
    subprocess.run([program("editcap"), "-F", "pcapng", "old", "new"], cwd=cli.folder, check=True)
    assert valid(cli(f"{VALIDATE} new")) == PREFIXES
    assert valid(cli(VALIDATE, stdin=gzip.compress(cli.read("new")))) == PREFIXES
    assert "new, packet 5" in cli(f"path explain --prefix {PREFIXES[0]} new").out


def dumped(cli, command, capture):
    cli.write("capture", capture)
    name, *flags = command.split()
    flags += ["-Z", "root"] * (name == "tcpdump" and os.geteuid() == 0)
    return subprocess.check_output(
        [program(name), *flags, "-r", "capture"], cwd=cli.folder, text=True
    )


@pytest.mark.parametrize("link", ["ethernet", "cooked 2"])
@pytest.mark.parametrize(
    "command",
    ["tcpdump -n -x", "tcpdump -n -XX", "tcpdump -n -vv -X", "tshark -n -x", "tshark -n -V -x"],
)
def test_text_dumps_of_real_tools(cli, link, command):
    text = dumped(cli, command, pcap(session(size=333) + session(6, size=150), link))
    for how, saved in as_saved(text).items():
        assert valid(cli(VALIDATE, stdin=saved)) == PREFIXES * 2, how


@pytest.mark.parametrize("seed", range(20))
def test_any_order_with_repeats_and_overlaps_gives_each_route_once(cli, seed):
    rng, it, from_start = random.Random(seed), Connection(), seed % 2 == 0
    start = it.start(*OPENS) if from_start else []
    first, packets = it.sequence[0], []
    for _ in range(2):
        it.sequence[0] = first
        packets += it.send(0, STREAM, rng.randrange(20, 900))
    rng.shuffle(packets)
    found = valid(cli(KNOWING, stdin=pcap(start + packets)))
    assert found == PREFIXES if from_start else sorted(found) == sorted(PREFIXES)


@pytest.mark.parametrize("port", [179, 1179])
def test_a_capture_from_the_middle_of_a_session(cli, port):
    it, other = Connection(port=port), Connection(port=22)
    packets = (
        it.send(0, b"\7" * 30 + b"\xff" * 3) + other.send(0, os.urandom(3000)) + it.send(0, STREAM)
    )
    result = cli(KNOWING, stdin=pcap(packets))
    assert valid(result) == PREFIXES
    assert ("last 33 bytes are passed over" in result.err) == (port == 179)
    assert "give --local-as" in cli.error(VALIDATE, stdin=pcap(packets))


def test_routes_that_the_local_as_sent_are_not_taken_for_received_ones(cli):
    it = Connection()
    packets = it.send(0, PATHS[0].update()) + it.send(
        1, SignedPath().extended(OWN, PEER.asn).update()
    )
    result = cli(KNOWING, stdin=pcap(packets))
    assert valid(result) == PREFIXES[:1] and "1 route that --local-as sent" in result.err
    rows = cli(f"{KNOWING} --peer-as {PEER.asn}", stdin=pcap(packets)).rows
    assert [row["peer_as"] for row in rows] == [PEER.asn, LOCAL]


def test_our_own_route_that_a_peer_sends_back_is_not_taken_for_sent(cli):
    theirs, ours = PATHS[0].update(), SignedPath().extended(OWN, PEER.asn).update()
    for words in (KNOWING, f"{KNOWING} --peer-as {PEER.asn}"):
        rows = cli(words, stdin=pcap(Connection().send(0, theirs + ours)), status=1).rows
        assert [row["state"] for row in rows] == ["valid", "malformed"]
        it = Connection()
        for packets in (it.send(0, ours + theirs), it.send(1, ours) + it.send(0, ours)):
            assert "not clear which side" in cli(words, stdin=pcap(packets), status=2).err


def inside(protocol, header, packet):
    outer = bytearray(Connection().packet(0)[:20])
    outer[2:4], outer[9] = (20 + len(header) + len(packet)).to_bytes(2), protocol
    return bytes(outer) + header + packet


def test_a_tunnel_is_reported_and_what_icmp_quotes_is_not(cli):
    (packet,) = Connection().send(0, PATHS[0].update())
    in_gre, in_icmp = inside(47, b"\0\0\x08\0", packet), inside(1, b"\3\4" + bytes(6), packet)
    result = cli(KNOWING, stdin=pcap([packet, in_gre]), status=2)
    assert valid(result) == PREFIXES[:1] and "packet 2: an UPDATE is in a tunnel" in result.err
    assert valid(cli(KNOWING, stdin=pcap([packet, in_icmp]))) == PREFIXES[:1]
    text = dumped(cli, "tcpdump -n -x", pcap([packet, in_icmp]))
    assert valid(cli(KNOWING, stdin=text.encode())) == PREFIXES[:1]


def test_a_dump_may_start_with_another_protocol(cli):
    other = b"0x0000:  0001 0800 0604 0001 0200 0000 0001 0a00\n"
    text = dumped(cli, "tcpdump -n -x", pcap(session())).encode()
    assert valid(cli(VALIDATE, stdin=other + text)) == PREFIXES
    assert "not a whole BGP message" in cli.error(VALIDATE, stdin=other)


def test_updates_in_hex_may_follow_tsharks_details(cli):
    text = dumped(cli, "tshark -n -V", pcap(session()[:4])) + PATHS[0].update().hex()
    assert valid(cli(KNOWING, stdin=text.encode())) == PREFIXES[:1]


def test_a_bare_ack_shows_that_the_last_segment_is_missing(cli):
    it = Connection()
    packets = it.send(0, PATHS[0].update())
    assert valid(cli(KNOWING, stdin=pcap([*packets, it.packet(0, flags=ACK)]))) == PREFIXES[:1]
    it.send(0, PATHS[1].update())
    assert "gap" in cli(KNOWING, stdin=pcap([*packets, it.packet(0, flags=ACK)]), status=2).err


def test_the_opens_settle_add_path_and_the_size_of_as_numbers(cli):
    # It is two prefixes, or one with an identifier.
    twofold = update_of(unsigned(1)[23:-4], bytes([24, 10, 1, 2, 24, 10, 1, 3]))
    for receives, prefixes in [(1, ["10.1.3.0/24"]), (0, ["10.1.2.0/24", "10.1.3.0/24"])]:
        it = Connection()
        packets = it.start(open_message(1, add_path=2), open_message(2, add_path=receives))
        rows = cli(VALIDATE, stdin=pcap(packets + it.send(0, twofold)), status=1).rows
        assert [row["prefix"] for row in rows] == prefixes
    # It is two segments of short numbers, or one of long ones.
    path = b"\x40\2\x0a" + bytes.fromhex("0202 0001 0002 0201 0003")
    it = Connection()
    packets = it.start(open_message(1, long_asns=False), open_message(9))
    packets += it.send(0, update_of(path, bytes([8, 10])))
    assert cli(VALIDATE, stdin=pcap(packets), status=1).json["as_path"] == "1 2 3"
    signed = Connection().send(0, PATHS[0].update(path_id=b"\0\0\0\1"))
    assert valid(cli(KNOWING, stdin=pcap(signed))) == PREFIXES[:1]


def test_a_port_that_is_used_again(cli):
    later = Connection(sequence=[5, 5])
    packets = session() + later.start(*OPENS) + later.send(0, STREAM)
    assert valid(cli(VALIDATE, stdin=pcap(packets))) == PREFIXES * 2


def test_gaps_and_cut_packets_are_reported_and_cost_only_their_routes(cli):
    it = Connection()
    start, packets = it.start(*OPENS), [it.packet(0, path.update()) for path in PATHS]
    last_ack = [it.packet(1, flags=ACK)]
    for lost, ack in [(3, []), (3, last_ack), (29, last_ack)]:
        result = cli(
            VALIDATE, stdin=pcap(start + packets[:lost] + packets[lost + 1 :] + ack), status=2
        )
        assert valid(result) == PREFIXES[:lost] + PREFIXES[lost + 1 :]
        assert re.search(r"packet \d+: from 192.0.2.1 port 179 .* gap of \d+ bytes", result.err)
    cut = cli(VALIDATE, stdin=pcap(start + packets, snap=130), status=2)
    assert cut.rows == [] and "cut after" in cut.err and "10 more reports" in cut.err
    whole = pcap(session())
    assert "truncated" in cli(VALIDATE, stdin=whole[:-200], status=2).err
    assert "ends inside a message" in cli(VALIDATE, stdin=pcap(session()[:-3]), status=2).err
    assert "no BGP UPDATE" in cli.error(VALIDATE, stdin=pcap(Connection().send(0, KEEPALIVE)))
    assert "802.11" in cli.error(VALIDATE, stdin=whole[:20] + b"\x69\0\0\0")


def test_a_broken_update_gets_its_row(cli):
    broken = update_of(b"\x40\1\x50")
    rows = cli(KNOWING, stdin=pcap(Connection().send(0, broken + PATHS[0].update())), status=1).rows
    assert [row["state"] for row in rows] == ["malformed", "valid"]


def test_a_row_comes_while_the_pipe_stays_open(cli):
    it, process = Connection(), cli.start(VALIDATE)
    process.stdin.write(pcap(it.start(*OPENS)))
    for path, prefix in zip(PATHS[:3], PREFIXES, strict=False):
        process.stdin.write(pcap_records(it.send(0, path.update())))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["prefix"] == prefix
    process.stdin.close()
    assert process.wait(PATIENCE) == 0


def test_a_later_connection_on_the_same_ports_needs_no_syn(cli):
    it = Connection()
    packets = it.start(*OPENS) + it.send(0, STREAM, 900)
    it.sequence[0] = (it.sequence[0] - 10**6) % 2**32
    assert valid(cli(KNOWING, stdin=pcap(packets + it.send(0, STREAM, 900)))) == PREFIXES * 2
