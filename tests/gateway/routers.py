"""For routers_test.py, as the first process of new namespaces.

The host `bird` is the manual's AS64500, and `frr` its neighbour, with the same files mirrored. The
host `plain` runs BIRD alone. It peers with both past their gateways, and with `bird` once more
through its gateway, with TCP MD5 and TTL security. The host `far` has a BIRD and a gateway, over
loopback, and gets the routes of `bird` through `frr`.
"""

import os
import re
import subprocess
from pathlib import Path

from tests.e2e import harness
from tests.e2e.harness import serve, wait_for
from tests.e2e.oracle import Key, write_router_keys
from tests.gateway.lab import GATEWAY

RUN, MANUAL = Path("/run"), Path("docs/gateway.md").read_text()
KEYS = {"bird": Key(64500), "frr": Key(64501)}
PREFIXES = {
    "bird": ["203.0.113.0/24", "2001:db8:1::/48"],
    "frr": ["192.0.2.0/24", "2001:db8:2::/48"],
}
SWAPS = [
    ("64500", "64501"),
    ("198.51.100.2", "198.51.100.1"),
    ("2001:db8:a::2", "2001:db8:a::1"),
    *zip(*PREFIXES.values(), strict=True),
]
# Each end is a host, a link and its addresses.
LINKS = [
    [
        ("bird", "ext", "198.51.100.2/30 2001:db8:a::2/64"),
        ("frr", "ext", "198.51.100.1/30 2001:db8:a::1/64"),
    ],
    [("bird", "past", "10.0.1.1/30"), ("plain", "bird", "10.0.1.2/30")],
    [("frr", "past", "10.0.2.1/30"), ("plain", "frr", "10.0.2.2/30")],
    [("bird", "guarded", "10.0.3.1/30"), ("plain", "guarded", "10.0.3.2/30")],
    [("frr", "far", "10.0.4.1/30"), ("far", "ext", "10.0.4.2/30")],
]
QUICK = "connect delay time 1; connect retry time 2; error wait time 1, 1;"
GUARDED = """
[[session]]
name = "guarded"
peer_as = 64510
neighbour = "10.0.3.2:179"
outside = "10.0.3.1:179"
inside = "10.0.3.2:1179"
router = "10.0.3.1:1179"
password_file = "password"
ttl_security = true
"""
TO_FAR = """
[[session]]
name = "far"
peer_as = 64511
neighbour = "10.0.4.2:179"
outside = "10.0.4.1:179"
inside = "10.0.4.2:1179"
router = "10.0.4.1:2179"
"""
AT_FAR = """
local_as = 64511
[[session]]
name = "transit"
peer_as = 64501
neighbour = "10.0.4.1:179"
outside = "10.0.4.2:179"
inside = "127.0.1.1:1179"
router = "127.0.0.1:2179"
"""
FAR_BIRD = """
log stderr all; protocol device {} protocol direct { ipv4; }
protocol bgp from pathseal_transit { ipv4 { import all; export none; }; }
"""
BIRD = f"""
log stderr all; protocol device {{}}
protocol kernel {{ ipv4 {{ export where source = RTS_BGP; }}; }}
protocol kernel {{ ipv6 {{ export where source = RTS_BGP; }}; }}
protocol static {{ ipv4; route {PREFIXES["bird"][0]} blackhole; }}
protocol static {{ ipv6; route {PREFIXES["bird"][1]} blackhole; }}
protocol bgp guarded from pathseal_guarded {{ ipv4 {{ import none; export all; }}; }}
filter stripping {{ pathseal_strip_marks(); accept; }}
protocol bgp past from pathseal_bypass {{
  local 10.0.1.1 port 1179; neighbor 10.0.1.2 as 64510; strict bind; {QUICK}
  ipv4 {{ import filter stripping; export filter stripping; }};
}}
"""
FRR = f"""
router bgp 64501
 no bgp ebgp-requires-policy
 no bgp network import-check
 ! For its first two minutes it says that it has restarted, so the gateway does not vouch for it.
 bgp graceful-restart preserve-fw-state
 neighbor 10.0.2.2 remote-as 64510
 neighbor 10.0.2.2 enforce-first-as
 address-family ipv4 unicast
  network {PREFIXES["frr"][0]}
  neighbor 10.0.2.2 route-map pathseal-bypass in
  neighbor 10.0.2.2 route-map pathseal-bypass out
 address-family ipv6 unicast
  network {PREFIXES["frr"][1]}
"""
PLAIN = f"""
log stderr all; protocol device {{}}
protocol static {{ ipv4; route 10.9.0.0/16 blackhole; }}
filter forging {{
  if source != RTS_STATIC then reject;
  bgp_large_community.add((64500, 8205, 1)); bgp_large_community.add((64501, 8206, 7));
  bgp_large_community.add((64510, 1, 1)); accept;
}}
template bgp any {{ local as 64510; {QUICK} ipv4 {{ import all; export filter forging; }}; }}
protocol bgp to_bird from any {{ neighbor 10.0.1.1 port 1179 as 64500; }}
protocol bgp to_frr from any {{ neighbor 10.0.2.1 port 2179 as 64501; }}
protocol bgp to_guarded from any {{
  neighbor 10.0.3.1 as 64500; password "s3cret"; ttl security on;
}}
"""


def sh(command, **options):
    return subprocess.run(
        command, shell=True, check=True, text=True, stdout=subprocess.PIPE, **options
    ).stdout


def start(host, name, *command):
    with (RUN / f"{name}.log").open("a") as log:
        return subprocess.Popen(["ip", "netns", "exec", host, *command], stdout=log, stderr=log)


def from_manual(language, host):
    text = re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1].replace("/etc/bird", "/run")
    swaps = dict(SWAPS + [pair[::-1] for pair in SWAPS]) if host == "frr" else {"edge": "edge"}
    return re.sub("|".join(map(re.escape, swaps)), lambda found: swaps[found[0]], text)


def shown(host, prefix):
    """What the router knows of a prefix, with large communities written as A:B:C."""
    if host == "frr":
        return subprocess.getoutput(
            f"vtysh -c 'show bgp ipv{6 if ':' in prefix else 4} unicast {prefix}'"
        )
    return subprocess.getoutput(f"birdc -s /run/{host}.ctl show route all {prefix}").replace(
        ", ", ":"
    )


def is_installed(host, prefix):
    return " dev ext " in sh(f"ip -{6 if ':' in prefix else 4} -n {host} route show {prefix}")


def each_route():
    """Each host with a prefix of the other."""
    return [
        (host, prefix)
        for host, other in (("bird", "frr"), ("frr", "bird"))
        for prefix in PREFIXES[other]
    ]


def await_valid_routes():
    for host, prefix in each_route():
        wait_for(
            lambda h=host, p=prefix: (
                f"{KEYS[h].asn}:8205:1" in shown(h, p)
                and "stale" not in shown(h, p).lower()
                and is_installed(h, p)
            ),
            f"{prefix} at {host}",
        )


def wire_up():
    sh("mount -t tmpfs -o mode=755 none /run && mount -t tmpfs none /var/tmp")
    sh("install -d -o frr -g frr /run/frr && ip link set lo up")
    for host in (*KEYS, "plain", "far"):
        sh(f"ip netns add {host} && ip -n {host} link set lo up")
        sh(f"ip netns exec {host} sysctl -q net.ipv6.conf.default.accept_dad=0")
    for one, other in LINKS:
        sh(f"ip -n {one[0]} link add {one[1]} type veth peer name {other[1]} netns {other[0]}")
        for host, link, addresses in (one, other):
            for address in addresses.split():
                sh(f"ip -n {host} address add {address} dev {link}")
            sh(f"ip -n {host} link set {link} up")


def start_gateway(host):
    return start(host, f"gateway-{host}", GATEWAY, "--config", RUN / f"{host}.toml")


def start_routers(server):
    (RUN / "password").write_text("s3cret\n")
    printed = {}
    for host, key in KEYS.items():
        text = from_manual("toml", host).replace("unix:/run/pathseal/client.sock", server.target)
        text = text.replace('"edge"', f'"{key.store(server)}"') + (
            GUARDED if host == "bird" else TO_FAR
        )
        (RUN / f"{host}.toml").write_text(text)
        printed[host] = sh(f"{GATEWAY} --config /run/{host}.toml --print {host}")
        rules = sh(f"{GATEWAY} --config /run/{host}.toml --print rules")
        sh(f"ip netns exec {host} sh -e", input=rules * 2)
    (RUN / "pathseal.conf").write_text(printed["bird"])
    (RUN / "bird.conf").write_text(from_manual("bird", "bird") + BIRD)
    (RUN / "plain.conf").write_text(PLAIN)
    (RUN / "far.toml").write_text(f'server = "{server.target}"' + AT_FAR)
    (RUN / "far.conf").write_text(sh(f"{GATEWAY} --config /run/far.toml --print bird") + FAR_BIRD)
    (RUN / "bgpd.conf").write_text(printed["frr"] + from_manual("frr", "frr") + FRR)
    daemon = ("-P", "0", "--log", "stdout", "-f")
    start("frr", "zebra", "/usr/lib/frr/zebra", *daemon, "/dev/null")
    wait_for((RUN / "frr/zserv.api").exists, "zebra")
    start("frr", "bgpd", "/usr/lib/frr/bgpd", "-p", "2179", *daemon, RUN / "bgpd.conf")
    for host in ("bird", "plain", "far"):
        start(host, host, "bird", "-f", "-s", f"/run/{host}.ctl", "-c", f"/run/{host}.conf")


def check_sessions_of_plain():
    for host, forged in (("bird", "64500:8205:1"), ("frr", "64501:8206:7")):
        wait_for(
            lambda host=host: "64510:1:1" in shown(host, "10.9.0.0/16"), f"the bypass at {host}"
        )
        assert forged not in shown(host, "10.9.0.0/16")
    for protocol, prefix in (("bird", "frr"), ("frr", "bird"), ("guarded", "frr")):
        query = f"{PREFIXES[prefix][0]} protocol to_{protocol}"
        wait_for(lambda query=query: "BGP.as_path" in shown("plain", query), query)
        assert ":820" not in shown("plain", query)


def check_that_a_restart_loses_no_route(gateways):
    monitors = [start(host, "routes", "ip", "monitor", "route") for host in KEYS]

    def sees_a_change(host, canary):
        sh(f"ip -n {host} route add blackhole {canary} && ip -n {host} route delete {canary}")
        return f"Deleted blackhole {canary}" in (RUN / "routes.log").read_text()

    wait_for(
        lambda: sees_a_change("bird", "10.8.1.1") and sees_a_change("frr", "10.8.1.2"),
        "the monitors",
    )
    for host, gateway in gateways.items():
        log = RUN / f"gateway-{host}.log"
        gateway.kill()
        gateway.wait()
        log.unlink()
        start_gateway(host)
        wait_for(
            lambda log=log: len(re.findall("transit6? is up", log.read_text())) >= 2, "the sessions"
        )
        # A second restart before End-of-RIB would rightly cost the stale routes.
        status = "birdc -s /run/bird.ctl show protocols all"
        wait_for(lambda status=status: "graceful restart active" not in sh(status), "End-of-RIB")
        await_valid_routes()
    for monitor in monitors:
        monitor.terminate()
    changes = (RUN / "routes.log").read_text()
    assert not [prefix for _, prefix in each_route() if f"Deleted {prefix}" in changes], changes


def main():
    assert os.getpid() == 1, "this changes mounts and links, so it needs namespaces of its own"
    harness.PATIENCE = 180  # A router whose first call fails may wait two minutes.
    wire_up()
    keys = write_router_keys(RUN / "keys.json", list(KEYS.values()))
    with serve("--router-keys", keys) as server:
        start_routers(server)
        gateways = {host: start_gateway(host) for host in KEYS}
        await_valid_routes()
        start_gateway("far")
        wait_for(
            lambda: "64511:8205:1" in shown("far", PREFIXES["bird"][0]), "the route through FRR"
        )
        check_sessions_of_plain()
        check_that_a_restart_loses_no_route(gateways)
        write_router_keys(keys, [Key(1)])
        for host, prefix in each_route():
            wait_for(lambda h=host, p=prefix: not is_installed(h, p), f"the filter at {host}")
    assert (
        "Unknown command" not in (log := (RUN / "bgpd.log").read_text())
        and "No such command" not in log
    )


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        print(subprocess.getoutput("tail -n 15 /run/*.log"))
        raise
