"""Starts a real pathseald in a folder of its own, for tests that use it as a client would."""

import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc
from pathseal.v1 import (
    bgpsec_pb2,
    bgpsec_pb2_grpc,
    crypto_pb2,
    crypto_pb2_grpc,
    keys_pb2,
    keys_pb2_grpc,
)

PATHSEALD = Path("server/pathseald").absolute()
SERVING = health_pb2.HealthCheckResponse.SERVING
NOT_SERVING = health_pb2.HealthCheckResponse.NOT_SERVING
PATIENCE = 60  # Seconds. Only a failing test waits this long.
_NO_TRUST = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The default is slow to load.

# The descriptor of every RPC, by name.
METHODS = {
    method.name: method
    for module in (crypto_pb2, keys_pb2, bgpsec_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 32 << 20),
    ("grpc.initial_reconnect_backoff_ms", 20),
    ("grpc.min_reconnect_backoff_ms", 5000),  # Despite its name, the time-out of a connect.
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
]


def free_address() -> str:
    """A loopback HOST:PORT that nothing listens on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def wait_for(condition: Callable[[], object], what: str):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def program(name: str) -> str:
    """The path of an outside program. Without it the test skips, or fails in CI."""
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def running(*command: str | Path, **spawn) -> Iterator[subprocess.Popen]:
    """A program that is killed when the block ends."""
    with subprocess.Popen(command, **spawn) as process:
        try:
            yield process
        finally:
            process.kill()


def fetch(request: str | urllib.request.Request, tls: ssl.SSLContext | None = None) -> str:
    """A page from loopback, which must not go through the user's proxy."""
    handlers = [
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPSHandler(context=tls or _NO_TRUST),
    ]
    with urllib.request.build_opener(*handlers).open(request, timeout=PATIENCE) as page:
        return page.read().decode()


def answers(request: str | urllib.request.Request, tls: ssl.SSLContext | None = None) -> bool:
    try:
        fetch(request, tls)
    except OSError:
        return False
    return True


def public_data(name: str) -> Path:
    """A public test file. Without the folder of them the test skips."""
    if not os.environ.get("PATHSEAL_TEST_DATA"):
        pytest.skip("PATHSEAL_TEST_DATA is not set")
    return Path(os.environ["PATHSEAL_TEST_DATA"]) / name


@contextmanager
def short_folder() -> Iterator[Path]:
    """A temporary folder with room for a socket's name; those of Bazel and pytest are too long."""
    with tempfile.TemporaryDirectory(prefix="pathseal-", dir="/tmp") as folder:
        yield Path(folder)


@contextmanager
def fails(code: grpc.StatusCode, pattern: str = "") -> Iterator[None]:
    """Expects an RPC to fail with `code`, and a message in which `pattern` is found."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code() == code, caught.value.details()
    assert re.search(pattern, caught.value.details()), caught.value.details()


class Client:
    """Stubs of every service at one address."""

    def __init__(self, target: str, tls: grpc.ChannelCredentials | None = None, **options) -> None:
        options = CHANNEL_OPTIONS + [(f"grpc.{name}", value) for name, value in options.items()]
        self.channel = (
            grpc.secure_channel(target, tls, options)
            if tls
            else grpc.insecure_channel(target, options)
        )
        self.crypto = crypto_pb2_grpc.CryptoServiceStub(self.channel)
        self.keys = keys_pb2_grpc.KeyServiceStub(self.channel)
        self.bgpsec = bgpsec_pb2_grpc.BgpsecServiceStub(self.channel)
        self.health = health_pb2_grpc.HealthStub(self.channel)

    def call(self, method, request: bytes):
        """Sends these bytes to an RPC of any kind, and returns its first response."""
        path = f"/{method.containing_service.full_name}/{method.name}"
        responses = self.channel.stream_stream(path)(iter([request]), timeout=PATIENCE)
        try:
            return GetMessageClass(method.output_type).FromString(next(responses))
        finally:
            responses.cancel()

    def status(self, service: str = "") -> int | None:
        """The health of a service, or None while the server does not answer."""
        try:
            request = health_pb2.HealthCheckRequest(service=service)
            return self.health.Check(request, timeout=5).status
        except grpc.RpcError:
            return None


class Daemon:
    """A running server or gateway. It needs `metrics_address` and `process`."""

    def metrics_page(self) -> str:
        return fetch(f"http://{self.metrics_address}/metrics")

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have these labels. There must be one."""
        samples = re.findall(rf"^{name}({{.*}})? (\S+)$", self.metrics_page(), re.MULTILINE)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        values = [float(value) for have, value in samples if all(w in have for w in wanted)]
        assert values, f"no sample of {name} with {labels}"
        return sum(values)

    def check_metrics(self) -> None:
        command = [program("promtool"), "check", "metrics"]
        subprocess.run(command, input=self.metrics_page(), text=True, check=True)

    def memory_mib(self, kind: str) -> float:
        """Such as VmRSS, or VmHWM for its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{kind}:\s*(\d+)", status)[1]) / 1024

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns the exit status."""
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)


class Server(Client, Daemon):
    """A running pathseald, with stubs on its socket."""

    def __init__(self, state_dir: Path, log: Path, flags: tuple[str | Path, ...], **spawn) -> None:
        self.state_dir = state_dir
        self.socket = state_dir / "pathseald.sock"
        self.target = f"unix:{self.socket}"
        self.metrics_address = free_address()
        self._log = log
        command = [PATHSEALD, "--state-dir", state_dir, "--metrics-listen", self.metrics_address]
        with log.open("wb") as out:
            self.process = subprocess.Popen([*command, *flags], stdout=out, stderr=out, **spawn)
        super().__init__(self.target)

    def log(self) -> str:
        return self._log.read_text(errors="replace")


@contextmanager
def serve(*flags: str | Path, state_dir: Path | None = None, **spawn) -> Iterator[Server]:
    """Yields a healthy server. Unless the test stopped it, it must then exit cleanly."""
    with short_folder() as scratch:
        server = Server(state_dir or scratch / "state", scratch / "log", flags, **spawn)
        try:
            wait_for(
                lambda: server.process.poll() is not None or server.status() == SERVING,
                "the server to start",
            )
            assert server.process.returncode is None, server.log()
            yield server
            server.channel.close()
            if server.process.returncode is None:
                assert server.stop() == 0
        except BaseException:
            print(server.log())
            raise
        finally:
            server.channel.close()
            server.process.kill()
            server.process.wait()


def status_of(client: Client, method, request: bytes = b"") -> grpc.StatusCode:
    """Of a call, or of a stream's first batch."""
    try:
        response = client.call(method, request)
    except grpc.RpcError as error:
        return error.code()
    number = response.error.code if method.client_streaming else 0
    return next(code for code in grpc.StatusCode if code.value[0] == number)


def refusal(
    *flags: str | Path, state_dir: str | Path | None = None, statuses=(1, 2), **spawn
) -> str:
    """What a server prints when it will not start with these flags."""
    with short_folder() as scratch:
        command = [PATHSEALD, "--state-dir", state_dir or scratch, *flags]
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **spawn)
    assert result.returncode in statuses and "pathseald: " in result.stderr, result.stderr
    return result.stderr
