"""The gateway's file and its command line."""

import socket
import subprocess

import pytest

from tests.e2e.harness import PATIENCE, program
from tests.gateway.lab import GATEWAY

GOOD = """server = "unix:/run/pathseal/client.sock"
local_as = 64500
key = "edge"
originate = ["203.0.113.0/24", "2001:db8::/32-48"]

[[session]]
name = "plumless"
peer_as = 64501
neighbour = "198.51.100.1:179"
outside = "198.51.100.2:179"
inside = "198.51.100.1:1179"
router = "198.51.100.2:1179"

[[session]]
name = "Zürich, 2"
peer_as = "AS1.10"
neighbour = "[2001:db8::1]:179"
outside = "[2001:db8::2]:179"
inside = "127.0.1.1:1179"
router = "127.0.0.1:1179"
"""


def run(folder, content, *flags):
    (folder / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    command = [GATEWAY, "--config", folder / "file", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(folder, encoding):
    clean = run(folder, GOOD, "--print", "bird").stdout
    saved = GOOD.replace("\n", "\r\n").rstrip().encode(encoding)
    checked = run(folder, saved, "--check")
    assert (checked.returncode, checked.stdout, checked.stderr) == (0, "", "")
    assert run(folder, saved, "--print", "bird").stdout == clean != ""


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('key = "edge"', "key = edge", 3, "Error while parsing"),
        ('key = "edge"', 'key = ""', 3, "not empty"),
        ('key = "edge"', 'tls_cert = "file"', 3, "go together"),
        ('key = "edge"', 'server_ca = "absent"', 3, "absent"),
        ('"unix:/run/pathseal/client.sock"', '"a:1"\nserver_name = "a"', 2, "needs server_ca"),
        ('key = "edge"', 'metrics = "9793"', 3, "HOST:PORT"),
        ("unix:/run/pathseal/client.sock", "pathseal", 1, "unix:PATH or HOST:PORT"),
        ("local_as = 64500", "", 1, "local_as: it is missing"),
        ("64500", "0", 2, "from 1 to 4294967295"),
        ("64500", "64500.0", 2, "from 1 to"),
        ("113.0/24", "113.1/24", 4, "bits set past its length"),
        ("/32-48", "/32-31", 4, "from 32 to 128"),
        ('\nneighbour = "198', '\nneighbor = "198', 9, '"neighbor" is no setting'),
        ("peer_as = 64501\n", "\n", 6, "peer_as: it is missing"),
        ("64501", "64500", 8, "iBGP"),
        ("100.1:179", "100.1", 9, "ADDRESS:PORT"),
        ("198.51.100.1:179", "peer.example:179", 9, "not an IPv4 or IPv6 address"),
        ("198.51.100.2:179", "0.0.0.0:179", 10, "no single address"),
        ("198.51.100.2:179", "[2001:db8::9]:179", 10, "same family"),
        ("100.2:1179", "100.2:179", 12, "also given as outside"),
        ("[2001:db8::1]", "[fe80::1]", 17, "link-local"),
        ("Zürich, 2", "plumless", 15, "same name"),
        ("Zürich, 2", "buckeroo", 15, "same CRC-32"),
        ("Zürich, 2", "a\\nb", 15, "control characters"),
        (
            '127.0.1.1:1179"\nrouter = "127.0.0.1',
            '198.51.100.1:1179"\nrouter = "198.51.100.2',
            19,
            "same connections",
        ),
        ("64501\n", "64501\nmultihop = 256\n", 9, "from 1 to 255"),
        ("64501\n", '64501\nbgpsec_only = "yes"\n', 9, "true or false"),
        ("64501\n", '64501\npassword_file = "absent"\n', 9, "absent"),
        ("64501\n", '64501\npassword_file = "file"\n', 9, "one line of 1 to 80 bytes"),
        ("64501\n", '64501\nnext_hop = ["192.0.2.1", "192.0.2.2"]\n', 9, "one address of each"),
    ],
)
def test_a_mistake_names_its_line(folder, old, new, line, cause):
    result = run(folder, GOOD.replace(old, new, 1), "--check")
    assert result.returncode == 1
    assert f"file: line {line}: " in result.stderr and cause in result.stderr, result.stderr


def test_a_port_in_use_ends_the_start_but_not_a_check(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        text = f"""server = "/absent"\nlocal_as = 1\n[[session]]\nname = "a"\npeer_as = 2
            neighbour = "127.0.0.2:{port}"\noutside = "127.0.0.1:{port}"
            inside = "127.0.0.3:{port}"\nrouter = "127.0.0.4:{port}"\n"""
        assert run(folder, text, "--check").returncode == 0
        assert f"cannot listen on 127.0.0.1:{port}: it is in use" in run(folder, text).stderr
    assert run(folder, GOOD, "--print", "junos").returncode == 2


def test_bird_takes_the_lines_for_any_name_and_layout(folder):
    (folder / "bird.conf").write_text(
        "router id 192.0.2.1; protocol device {}\n" + run(folder, GOOD, "--print", "bird").stdout
    )
    subprocess.run([program("bird"), "-p", "-c", folder / "bird.conf"], check=True)
    rules = run(folder, GOOD, "--print", "rules").stdout
    assert "198.51.100.1 ipproto tcp dport 1179" in rules and "127.0.1.1" not in rules
