"""The rules under promtool, and the dashboard under a real Prometheus."""

import json
import math
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from grpc import StatusCode
from pathseal.v1.bgpsec_pb2 import ValidatePathsRequest
from pathseal.v1.crypto_pb2 import BatchSignRequest, BatchVerifyRequest

from tests.e2e.callers import ROUTER, tls_server
from tests.e2e.harness import answers, fails, fetch, free_address, program, running, wait_for
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.e2e.pki import Certificate
from tests.gateway.lab import gateway

FOLDER = Path("deploy/prometheus").absolute()
DASHBOARD = json.loads(Path("deploy/grafana/pathseal.json").read_text())


def test_promtool_accepts_the_configuration_and_the_cases():
    for words in ("check config prometheus.yml", "test rules alerts_test.yml"):
        subprocess.run([program("promtool"), *words.split()], cwd=FOLDER, check=True)


def test_each_alert_has_a_case_an_action_and_a_row_in_the_manual():
    text = (FOLDER / "alerts.yml").read_text()
    alerts = re.findall(r"- alert: (\w+)", text)
    assert text.count(" action: ") == len(alerts) > 0
    cases = (FOLDER / "alerts_test.yml").read_text()
    assert set(re.findall(r"alertname\W+(\w+)", cases)) == set(alerts)
    manual = Path("docs/monitoring.md").read_text()
    assert re.findall(r"^\| `(Pathseal\w+)`", manual, re.MULTILINE) == alerts


def queries_of(title=None):
    """Those of one panel, or all."""
    panels = [panel for panel in DASHBOARD["panels"] if title in (None, panel["title"])]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    for variable in [] if title else DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            queries.append(re.search(r"label_values\((.*), \w+\)", str(variable["query"]))[1])
    values = {"job": "pathseal", "instance": ".*", "__rate_interval": "5m"}
    return [re.sub(r"\$(\w+)", lambda name: values[name[1]], query) for query in queries]


@contextmanager
def prometheus(folder, server, gateway_address):
    """Yields a function that gives a query's finite samples, once both have been scraped."""
    address = free_address()
    config = (FOLDER / "prometheus.yml").read_text().replace("15s", "250ms")
    config = config.replace("127.0.0.1:9793", gateway_address)
    (folder / "config").write_text(config.replace("127.0.0.1:9790", server.metrics_address))
    for name in ("rules.yml", "alerts.yml"):
        (folder / name).symlink_to(FOLDER / name)

    def ask(query):
        page = json.loads(fetch(f"http://{address}/api/v1/query?{urlencode({'query': query})}"))
        samples = [(each["metric"], float(each["value"][1])) for each in page["data"]["result"]]
        return [(labels, value) for labels, value in samples if math.isfinite(value)]

    flags = ["--config.file=config", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with running(program("prometheus"), *flags, cwd=folder):
        wait_for(lambda: answers(f"http://{address}/-/ready"), "Prometheus to start")
        wait_for(lambda: len(ask("up == 1")) == 2, "the first scrapes")
        yield ask


def provoke_one_failure_of_each_kind(server, router):
    """Each happens once, so its series is born with its last value."""
    client, signer = server.connect(ROUTER), Key()
    name = signer.store(server)
    forged = {"message": b"other", "signature": signer.sign(b"m")}
    client.crypto.BatchVerify(BatchVerifyRequest(keys=[{"name": name}], items=[forged] * 2000))
    server.crypto.BatchSign(BatchSignRequest(key_name=name, items=[{"message": b"m"}] * 100))
    with fails(StatusCode.PERMISSION_DENIED):
        client.crypto.BatchSign(BatchSignRequest(key_name=name, items=[{"message": b"m"}]))
    assert server.connect(Certificate(Certificate(), "stranger.example")).status() is None
    paths = [
        SignedPath().extended(Key(64511), router.asn).extended(router, 1),
        SignedPath().extended(router, 2),
    ]
    server.bgpsec.ValidatePaths(
        ValidatePathsRequest(
            session={"local_as": 1, "peer_as": router.asn},
            routes=[path.route() for path in paths] * 50,
        )
    )
    return name


def test_the_dashboard_finds_each_failure_and_every_query_has_data(tmp_path):
    program("prometheus")
    router = Key(64496)
    flags = ["--pooled-nonces", "--router-keys", write_router_keys(tmp_path / "keys", [router])]
    with (
        tls_server(tmp_path, flags=flags) as server,
        gateway(server.target, key=None) as it,
        prometheus(tmp_path, server, it.metrics_address) as ask,
    ):

        def find(title, **labels):
            def matches():
                samples = ask(queries_of(title)[0])
                return any(value > 0 and labels.items() <= have.items() for have, value in samples)

            wait_for(matches, f"{labels} under {title}")

        assert not ask(queries_of("Failing hops a second, by AS")[0])
        key = provoke_one_failure_of_each_kind(server, router)
        find("Operations a second, by caller", caller="r1.example", operation="verify")
        find("Operations a second, by stored key", key=key, operation="sign")
        for operation, result in (("verify", "rejected"), ("sign", "error")):
            labels = {"caller": "r1.example", "key": key, "operation": operation, "result": result}
            find("Rejected items and errors a second", **labels)
        find("Failing hops a second, by AS", asn="64511", fault="key_not_found")
        find("Failing hops a second, by AS", asn="64496", fault="bad_signature")
        find("Denials a second", listener="tcp")
        find("Failed TLS handshakes a second")
        find("Workers' busy time")
        find("Wait in the queues", listener="tcp")
        find("Connections", listener="socket")
        (tmp_path / "policy").write_text("{")
        wait_for(lambda: ask('ALERTS{alertname="PathsealAccessFilesBroken"}'), "the policy's alert")

        queries = queries_of() + re.findall(r"- record: (\S+)", (FOLDER / "rules.yml").read_text())
        assert len(queries) > 40
        for query in queries:
            wait_for(lambda query=query: ask(query), query)
        assert not ask("pathseal_no_such_metric")
