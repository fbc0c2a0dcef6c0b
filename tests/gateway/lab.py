"""A real gateway on loopback, between routers and neighbours that a test drives step by step."""

import json
import os
import queue
import signal
import socket
import threading
import zlib
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.e2e.harness import PATIENCE, Daemon, running, serve, short_folder, wait_for
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.gateway import bgp

GATEWAY = Path("gateway/pathseal-gateway").absolute()
EDGE, UP, DOWN, FAR = Key(64500), Key(64501), Key(64502), Key(64496)
LOCAL = EDGE.asn
VALID, NOT_VALID, UNCHECKED = 1, 2, 3
BGP_PORT, MOVED_PORT = 17900, 17901
SENTINEL = "198.18.0.0/15"


def marks(verdict, session="up"):
    return [(LOCAL, 8205, verdict), (LOCAL, 8206, zlib.crc32(session.encode()))]


def signed(prefix, *hops, last_target=LOCAL):
    """Each hop is a key, or a key and its pCount, from the origin on. By default FAR, then UP."""
    hops = [hop if isinstance(hop, tuple) else (hop, 1) for hop in hops or (FAR, UP)]
    path, targets = SignedPath(*bgp.nlri(prefix)), [*(key.asn for key, _ in hops[1:]), last_target]
    for (key, pcount), target in zip(hops, targets, strict=True):
        path = path.extended(key, target, pcount)
    return path


def transit(prefix, verdict=VALID, more=b""):
    """What the router sends on of `signed(prefix)`."""
    return bgp.announce(prefix, [LOCAL, UP.asn, FAR.asn], more + bgp.large(*marks(verdict)))


def extends(route, path, key=EDGE, pcount=1):
    """Whether the UPDATE is `path` as it must go on to DOWN (RFC 8205, section 4)."""
    return (
        len(route.announced) == 1
        and not {bgp.AS_PATH, bgp.NEXT_HOP} & route.attributes.keys()
        and route.flags[bgp.BGPSEC_PATH] & 0xE0 == 0x80
        and path.is_extended_by(route.attributes[bgp.BGPSEC_PATH], key, DOWN.asn, pcount)
    )


class Peer:
    """One end of a connection. While `reading` is set, a thread queues what arrives."""

    def __init__(self, connection):
        self.socket, self.inbox, self.reading = connection, queue.Queue(), threading.Event()
        self.reading.set()
        connection.settimeout(None)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError), self.socket.makefile("rb") as stream:
            while self.reading.wait() and len(head := stream.read(19)) == 19:
                self.inbox.put(head + stream.read(int.from_bytes(head[16:18]) - 19))
        self.inbox.put(b"")

    def send(self, *messages):
        self.socket.sendall(b"".join(messages))

    def next(self, kind=None):
        """The next message but for KEEPALIVEs, unless that is the kind; empty at the end."""
        while (message := self.inbox.get(timeout=PATIENCE)) and message[
            18
        ] == bgp.KEEPALIVE != kind:
            pass
        assert kind is None or message[18:19] == bytes([kind]), message
        return message

    def update(self):
        return bgp.Update(self.next(bgp.UPDATE))

    def farewell(self):
        """The NOTIFICATION's code and subcode, or None for a bare close."""
        while (message := self.next()) and message[18] != bgp.NOTIFICATION:
            pass
        assert not message or self.next() == b""
        return tuple(message[19:21]) or None

    def close(self):
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.reading.set()
        self.socket.close()


class Session:
    """The two peers of an established session, and the OPEN that each has had."""

    def __init__(self, asn, router, neighbour):
        self.asn, self.router, self.neighbour = asn, router, neighbour
        self.routers_open, self.neighbours_open = (
            bgp.Open(peer.next(bgp.OPEN)[19:]) for peer in (router, neighbour)
        )
        for peer in (router, neighbour):
            peer.send(bgp.message(bgp.KEEPALIVE))
        for peer in (router, neighbour):
            peer.next(bgp.KEEPALIVE)

    def receive(self, *messages):
        """What the router gets when the neighbour sends these."""
        return self._pass(self.neighbour, self.router, self.asn, messages)

    def export(self, *messages):
        """What the neighbour gets when the router sends these."""
        return self._pass(self.router, self.neighbour, LOCAL, messages)

    @staticmethod
    def _pass(sender, receiver, asn, messages):
        """Order holds, so all has come once a route that was sent last is there."""
        sender.send(
            *messages, bgp.announce(SENTINEL, [asn], bgp.attribute(0x80, bgp.MED, os.urandom(4)))
        )
        return list(iter(lambda: (u := receiver.update()).announced != [SENTINEL] and u, False))


class Gateway(Daemon):
    """Each has a loopback network of its own, so that its ports are free."""

    def __init__(self, stack, folder, server, sessions, settings):
        self.stack, self.file, self._log = stack, folder / "gateway.toml", folder / "log"
        self.network = "127.{}.{}.".format(*(1 + byte % 250 for byte in os.urandom(2)))
        self.metrics_address = f"{self.network}1:17902"
        self.settings = {
            "server": server,
            "local_as": LOCAL,
            "key": "edge",
            "metrics": self.metrics_address,
        } | settings
        self.sessions, self.numbers = sessions, {}
        self.start()

    def address(self, name, role):
        number = self.numbers.setdefault(name, len(self.numbers))
        host = {"outside": 2, "router": 3, "neighbour": 10 + number, "inside": 110 + number}[role]
        return f"{self.network}{host}", MOVED_PORT if role in ("router", "inside") else BGP_PORT

    def write(self):
        def lines(table):
            return "".join(
                f"{key} = {json.dumps(v)}\n" for key, v in table.items() if v is not None
            )

        text = lines(self.settings)
        for name, options in self.sessions.items():
            roles = ("neighbour", "outside", "inside", "router")
            addresses = {role: "{}:{}".format(*self.address(name, role)) for role in roles}
            text += "[[session]]\n" + lines({"name": name} | addresses | options)
        self.file.write_text(text)

    def start(self):
        self.write()
        with self._log.open("wb") as log:
            self.process = self.stack.enter_context(
                running(GATEWAY, "--config", self.file, stderr=log)
            )
        wait_for(lambda: "sessions" in self.log() or self.process.poll() is not None, "the gateway")
        assert self.process.poll() is None, self.log()

    def reload(self):
        self.write()
        before = self.log().count("Read the file again")
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: self.log().count("Read the file again") > before, "the reload")

    def log(self):
        return self._log.read_text()

    def logs(self, text):
        return wait_for(lambda: text in self.log(), text)

    def comes_to(self, value, name, **labels):
        name = "pathseal_gateway_" + name
        wait_for(
            lambda: name in self.metrics_page() and self.metric(name, **labels) == value,
            f"{name} {labels} to be {value}",
        )

    def adopt(self, connection):
        peer = Peer(connection)
        self.stack.callback(peer.close)
        return peer

    def dial(self, name, role, prepare=lambda _: None):
        connection = self.stack.enter_context(socket.socket())
        connection.settimeout(PATIENCE)
        prepare(connection)
        connection.bind((self.address(name, role)[0], 0))
        connection.connect(self.address(name, "inside" if role == "router" else "outside"))
        return self.adopt(connection)

    def listen(self, name, role):
        listener = self.stack.enter_context(socket.create_server(self.address(name, role)))
        listener.settimeout(PATIENCE)
        return listener

    def greet(self, name="up", neighbour=bgp.BGPSEC, router=bgp.PLAIN, hold=0):
        """Both peers connect and send their OPENs."""
        peers = self.dial(name, "router"), self.dial(name, "neighbour")
        peers[0].send(bgp.open_message(LOCAL, router, hold))
        peers[1].send(bgp.open_message(self.sessions[name]["peer_as"], neighbour, hold))
        return peers

    def establish(self, name="up", *capabilities, **options):
        return Session(self.sessions[name]["peer_as"], *self.greet(name, *capabilities, **options))


@contextmanager
def gateway(server, up=None, down=None, **settings):
    """With the sessions "up" and "down". It must then exit cleanly."""
    sessions = {
        "up": {"peer_as": UP.asn} | (up or {}),
        "down": {"peer_as": DOWN.asn} | (down or {}),
    }
    with short_folder() as folder, ExitStack() as stack:
        it = Gateway(stack, folder, server, sessions, settings)
        try:
            yield it
            assert it.stop() == 0
        except BaseException:
            print(it.log())
            raise


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@contextmanager
def key_server(folder, *flags):
    """A pathseald that has the key "edge", and trusts the keys in `folder`/keys.json."""
    if not (folder / "keys.json").exists():
        write_router_keys(folder / "keys.json", [EDGE, UP, DOWN, FAR])
        (folder / "keys").mkdir()
        (folder / "keys" / f"edge.as{LOCAL}.pem").write_bytes(EDGE.pem)
    flags = ("--router-keys", folder / "keys.json", "--keys-dir", folder / "keys", *flags)
    with serve(*flags, state_dir=folder / "state") as server:
        yield server
