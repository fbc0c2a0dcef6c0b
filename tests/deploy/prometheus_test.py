"""The rules under promtool, and the dashboard under a real Prometheus."""

import json
import math
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from pathseal.v1 import bgpsec_pb2, crypto_pb2

from tests.e2e.harness import answers, fetch, free_address, program, running, serve, wait_for
from tests.e2e.oracle import Key, SignedPath, write_router_keys
from tests.gateway.lab import gateway

FOLDER = Path("deploy/prometheus").absolute()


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


def dashboard_queries():
    dashboard = json.loads(Path("deploy/grafana/pathseal.json").read_text())
    queries = [t["expr"] for panel in dashboard["panels"] for t in panel.get("targets", [])]
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            queries.append(re.search(r"label_values\((.*), \w+\)", str(variable["query"]))[1])
    values = {"job": "pathseal", "instance": ".*", "__rate_interval": "1m"}
    return [re.sub(r"\$(\w+)", lambda name: values[name[1]], query) for query in queries]


def test_every_dashboard_query_and_recording_rule_has_data(tmp_path):
    prometheus, address, key = program("prometheus"), free_address(), Key(64496)
    flags = ["--pooled-nonces", "--router-keys", write_router_keys(tmp_path / "keys.json", [key])]
    with serve(*flags) as server, gateway(server.target, key=None) as it:
        config = (FOLDER / "prometheus.yml").read_text().replace("15s", "250ms")
        config = config.replace("127.0.0.1:9793", it.metrics_address)
        (tmp_path / "config").write_text(config.replace("127.0.0.1:9790", server.metrics_address))
        for name in ("rules.yml", "alerts.yml"):
            (tmp_path / name).symlink_to(FOLDER / name)
        signing = crypto_pb2.BatchSignRequest(
            key_name=Key().store(server), items=[{"message": b"m"}] * 100
        )
        validation = bgpsec_pb2.ValidatePathsRequest(
            session={"local_as": 1, "peer_as": key.asn},
            routes=[SignedPath().extended(key, target).route() for target in (1, 2)] * 50,
        )

        def has_data(query):
            server.crypto.BatchSign(signing)
            server.bgpsec.ValidatePaths(validation)
            page = json.loads(fetch(f"http://{address}/api/v1/query?{urlencode({'query': query})}"))
            return any(math.isfinite(float(each["value"][1])) for each in page["data"]["result"])

        queries = dashboard_queries()
        queries += re.findall(r"- record: (\S+)", (FOLDER / "rules.yml").read_text())
        assert len(queries) > 20
        flags = ["--config.file=config", "--storage.tsdb.path=data"]
        with running(prometheus, *flags, f"--web.listen-address={address}", cwd=tmp_path):
            wait_for(lambda: answers(f"http://{address}/-/ready"), "Prometheus to start")
            for query in queries:
                wait_for(lambda query=query: has_data(query), query)
            assert not has_data("pathseal_no_such_metric")
