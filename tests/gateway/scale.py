"""`bazel run //tests/gateway:scale -- ROUTES SESSIONS`: what the gateway spends on a table.

One neighbour sends signed routes of four hops through a real BIRD to all the other neighbours.
"""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from pathseal.v1 import bgpsec_pb2

from tests.e2e.harness import program, running, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.gateway import bgp
from tests.gateway.lab import EDGE, GATEWAY, LOCAL, UP, Gateway

HOPS, BATCH = [Key(64496), Key(64497), Key(64498), UP], 10_000


def signed_table(server, count):
    """Each /24 has a community of its own, so that no two routes share their attributes."""
    names, updates = [key.store(server) for key in HOPS], []
    for start in range(0, count, BATCH):
        listed = [
            b"\x18" + (0x100000 + i).to_bytes(3) for i in range(start, min(count, start + BATCH))
        ]
        paths = [b""] * len(listed)
        for name, target in zip(names, [*(key.asn for key in HOPS[1:]), LOCAL], strict=True):
            routes = [
                {"afi": 1, "nlri": nlri, "bgpsec_path": path, "originate": not path}
                for nlri, path in zip(listed, paths, strict=True)
            ]
            request = bgpsec_pb2.SignPathsRequest(
                key_name=name, routes=routes, targets=[{"asn": target}]
            )
            paths = server.bgpsec.SignPaths(request).bgpsec_paths
        updates += [
            bgp.announce_signed(
                SignedPath(1, nlri), bgp.attribute(0xC0, bgp.COMMUNITIES, nlri), path
            )
            for nlri, path in zip(listed, paths, strict=True)
        ]
    return b"".join(updates)


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def openssl_seconds():
    """Of CPU time, for one verification on P-256."""
    table = subprocess.getoutput("openssl speed -seconds 2 ecdsap256 2>/dev/null")
    return 1 / float(re.findall(r"[\d.]+", table)[-1])


def connect(it, name):
    """A neighbour that throws away what it gets."""

    def attempt():
        peer = it.dial(name, "neighbour")
        peer.send(
            bgp.open_message(it.sessions[name]["peer_as"], bgp.BGPSEC, hold=0),
            bgp.message(bgp.KEEPALIVE),
        )
        return peer.next() and peer

    def drain():
        with suppress(OSError):
            while peer.socket.recv(1 << 20):
                pass

    peer = wait_for(attempt, "BIRD")
    it.comes_to(1, "session_up", session=name)
    peer.reading.clear()
    threading.Thread(target=drain, daemon=True).start()
    return peer


def main(routes="1000000", sessions="2"):
    count, peers = int(routes), {f"s{i}": {"peer_as": UP.asn + i} for i in range(int(sessions))}
    with short_folder() as folder, ExitStack() as stack:
        server = stack.enter_context(
            serve("--router-keys", write_router_keys(folder / "keys", HOPS))
        )
        table = signed_table(server, count)
        it = Gateway(stack, folder, server.target, peers, {"key": EDGE.store(server)})
        config = subprocess.check_output(
            [GATEWAY, "--config", it.file, "--print", "bird"], text=True
        )
        config += "router id 192.0.2.1; protocol device {}\n"
        config += "".join(
            f"protocol bgp from pathseal_{name} {{ ipv4 {{ import all; export all; }}; }}\n"
            for name in peers
        )
        (folder / "bird").write_text(config)
        stack.enter_context(
            running(program("bird"), "-f", "-c", folder / "bird", "-s", folder / "ctl")
        )
        up, *others = (connect(it, name) for name in peers)

        unit, start, before = openssl_seconds(), time.monotonic(), cpu_seconds(it.process)
        up.send(table)
        while it.metric("pathseal_gateway_sent_routes", state="signed") < count * len(others):
            time.sleep(0.5)
        seconds, spent = time.monotonic() - start, cpu_seconds(it.process) - before
        unit = (unit + openssl_seconds()) / 2
        assert it.metric("pathseal_gateway_received_routes", verdict="valid") == count
        bound = 64 + (2 * len(table) + 64 * count * len(others)) / 2**20
        print(f"{count:,} routes, {len(peers)} sessions: {seconds:.0f} s by the clock")
        print(f"CPU: {spent:.1f} s; OpenSSL verifies in {unit * 1e6:.0f} us")
        print(f"Verifications for each route that came in: {spent / count / unit:.2f}")
        print(f"Memory: {it.memory_mib('VmHWM'):.0f} MiB; the bound is {bound:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
