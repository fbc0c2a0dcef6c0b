"""The chart: linted, installed in a real kube-apiserver, and its pod's command run here."""

import json
import shutil
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request

import pytest

from tests.cli.command import Cli
from tests.e2e.harness import (
    PATHSEALD,
    answers,
    fetch,
    free_address,
    program,
    running,
    short_folder,
    wait_for,
)
from tests.e2e.oracle import Key, verifies
from tests.e2e.pki import Certificate, grant

AUTHORITY, CLIENTS = Certificate(), Certificate()
VALUES = {
    "listenHost": "127.0.0.1",
    "keys": {"secret": "keys"},
    "tls": {"secret": "tls", "clientCaSecret": "clients"},
    "grants": [grant("signer.example.net", "sign", "release")],
    "serviceMonitor": {"enabled": True, "labels": {"team": "routing"}},
}
NAMESPACE = "namespaces/routing"


class Cluster:
    """An API server without nodes: it checks and stores objects, and runs nothing."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self.url = folder, f"https://{free_address()}"
        self.chart = shutil.copytree("deploy/helm/pathseal", folder / "pathseal")
        own = Certificate(AUTHORITY, "127.0.0.1")
        files = {"ca": AUTHORITY.pem, "cert": own.pem, "key": own.key}
        for name, content in (files | {"tokens": b"test,admin,1,system:masters\n"}).items():
            (folder / name).write_bytes(content)
        self.tls = ssl.create_default_context(cafile=folder / "ca")
        store, peers = f"http://{free_address()}", f"http://{free_address()}"
        etcd = f"""--data-dir=etcd --listen-client-urls={store} --advertise-client-urls={store}
            --listen-peer-urls={peers} --initial-advertise-peer-urls={peers}
            --initial-cluster=default={peers}"""
        api = f"""--etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
            --secure-port={self.url.rsplit(":")[-1]} --endpoint-reconciler-type=none
            --tls-cert-file=cert --tls-private-key-file=key --token-auth-file=tokens
            --service-account-key-file=cert --service-account-signing-key-file=key
            --service-account-issuer={self.url} --service-cluster-ip-range=192.0.2.0/24"""
        for name, flags in (("etcd", etcd), ("kube-apiserver", api)):
            stack.enter_context(running(program(name), *flags.split(), cwd=folder))
        wait_for(lambda: answers(self.request("readyz"), self.tls), "the API server to start")

    def request(self, path: str, body: dict | None = None) -> Request:
        headers = {"Authorization": "Bearer test", "Content-Type": "application/json"}
        return Request(f"{self.url}/{path}", body and json.dumps(body).encode(), headers)

    def __call__(self, path: str, body: dict | None = None) -> dict:
        return json.loads(fetch(self.request(path, body), self.tls))

    def helm(self, words: str, values: dict) -> subprocess.CompletedProcess:
        command = [program("helm"), *words.split(), self.chart, "--values=-", "--namespace=routing"]
        access = [f"--kube-apiserver={self.url}", "--kube-token=test", "--kube-ca-file=ca"]
        return subprocess.run(
            command + access,
            input=json.dumps(values),
            cwd=self.folder,
            env={"HOME": str(self.folder)},
            capture_output=True,
            text=True,
        )

    def install(self, name: str, values: dict) -> dict:
        """Returns the Deployment, once the API server has admitted a pod of it."""
        for words in ("lint --strict", f"install {name}"):
            result = self.helm(words, values)
            assert result.returncode == 0 and result.stderr == "", result.stdout + result.stderr
        deployment = self(f"apis/apps/v1/{NAMESPACE}/deployments/{name}")
        pod = {"metadata": {"name": name}, "spec": deployment["spec"]["template"]["spec"]}
        self(f"api/v1/{NAMESPACE}/pods", pod)
        return deployment


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    program("helm")
    with ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        cluster("api/v1/namespaces", {"metadata": {"name": "routing", "labels": labels}})
        cluster(f"api/v1/{NAMESPACE}/serviceaccounts", {"metadata": {"name": "default"}})
        kind = json.loads(Path("tests/deploy/service_monitor.json").read_text())
        cluster("apis/apiextensions.k8s.io/v1/customresourcedefinitions", kind)
        monitors = cluster.request("apis/monitoring.coreos.com/v1/servicemonitors")
        wait_for(lambda: answers(monitors, cluster.tls), "the ServiceMonitor kind")
        yield cluster


@pytest.fixture(scope="module")
def deployment(cluster):
    return cluster.install("pathseal", VALUES)


def test_the_cluster_refuses_a_pod_that_is_not_hardened(cluster):
    pod = {"metadata": {"name": "lax"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    with pytest.raises(HTTPError, match="403"):
        cluster(f"api/v1/{NAMESPACE}/pods", pod)


def test_the_objects_refer_to_each_other(cluster, deployment):
    def get(group, kind):
        return cluster(f"{group}/{NAMESPACE}/{kind}/pathseal")

    pod = deployment["spec"]["template"]
    labels, container = pod["metadata"]["labels"], pod["spec"]["containers"][0]
    version = subprocess.check_output([PATHSEALD, "--version"], text=True).split()[1]
    assert container["image"] == f"pathseal:{version}"
    service = get("api/v1", "services")
    assert (service["spec"]["clusterIP"], service["spec"]["selector"]) == ("None", labels)
    ports = {port["name"]: port["targetPort"] for port in service["spec"]["ports"]}
    assert set(ports.values()) == {port["name"] for port in container["ports"]}
    budget = get("apis/policy/v1", "poddisruptionbudgets")["spec"]
    assert (budget["maxUnavailable"], budget["selector"]["matchLabels"]) == (1, labels)
    scaled = get("apis/autoscaling/v2", "horizontalpodautoscalers")["spec"]["scaleTargetRef"]
    assert scaled == {"apiVersion": "apps/v1", "kind": "Deployment", "name": "pathseal"}
    monitor = get("apis/monitoring.coreos.com/v1", "servicemonitors")
    assert monitor["metadata"]["labels"]["team"] == "routing"
    assert (
        monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    )
    assert monitor["spec"]["endpoints"][0]["port"] in ports
    assert service["metadata"]["labels"][monitor["spec"]["jobLabel"]] == "pathseal"


def test_the_pod_starts_passes_its_probes_and_signs_under_mutual_tls(cluster, deployment):
    pod = deployment["spec"]["template"]["spec"]
    container, key, own = pod["containers"][0], Key(), Certificate(AUTHORITY, "127.0.0.1")
    secrets = {
        "keys": {"release.pem": key.pem},
        "tls": {"tls.crt": own.pem, "tls.key": own.key, "ca.crt": AUTHORITY.pem},
        "clients": {"ca.crt": CLIENTS.pem},
    }

    def files_of(volume):
        if "configMap" in volume:
            data = cluster(f"api/v1/{NAMESPACE}/configmaps/{volume['configMap']['name']}")["data"]
            return {name: text.encode() for name, text in data.items()}
        return secrets[volume["secret"]["secretName"]] if "secret" in volume else {}

    with short_folder() as root:
        volumes, address = {volume["name"]: volume for volume in pod["volumes"]}, free_address()
        for mount in container["volumeMounts"]:
            (folder := root / mount["mountPath"][1:]).mkdir(parents=True)
            for name, content in files_of(volumes[mount["name"]]).items():
                (folder / name).write_bytes(content)

        def here(words):
            text = " ".join(words).replace(" /", f" {root}/").replace("=/", f"={root}/")
            return text.replace("127.0.0.1:9791", address).replace("127.0.0.1:9790", free_address())

        cli, signer = Cli(root), Certificate(CLIENTS, "signer.example.net")
        probes = [
            container[f"{kind}Probe"]["exec"] for kind in ("startup", "readiness", "liveness")
        ]
        assert {probe["command"][0] for probe in probes} == {"pathseal"}
        probes = [here(probe["command"][1:]) for probe in probes]
        assert cli(probes[0], "--json", status=1).json == {"serving": False}
        with running(PATHSEALD, *here(container["args"]).split()):
            wait_for(lambda: cli.start(probes[0]).wait() == 0, "the startup probe")
            assert [cli(probe, "--json").json for probe in probes] == [{"serving": True}] * 3
            sign = f"sign --key release --server {address} --server-ca etc/pathseal/tls/ca.crt"
            pair = (
                "--tls-cert",
                cli.write("cert", signer.pem),
                "--tls-key",
                cli.write("key", signer.key),
            )
            cli(sign, *pair, "-o", "signature", stdin=b"m")
            assert verifies(key.spki, cli.read("signature"), b"m")
            assert "certificate" in cli.error(sign, stdin=b"m")
            impostor = Certificate(AUTHORITY, "signer.example.net")  # By the server's own issuer.
            cli.write("cert", impostor.pem)
            cli.write("key", impostor.key)
            assert "cannot talk" in cli.error(sign, *pair, stdin=b"m")

        # With a wrong cache it lives, but a rollout does not go on.
        with running(PATHSEALD, *here(container["args"]).split(), f"--rtr={free_address()}"):
            wait_for(lambda: cli.start(probes[0]).wait() == 0, "the startup probe")
            assert [cli.start(probe).wait() for probe in probes] == [0, 1, 0]


def test_the_clients_authority_must_be_named(cluster):
    values = VALUES | {"tls": {"secret": "tls"}}
    assert "tls.clientCaSecret" in cluster.helm("install pathseal-b", values).stderr


def test_plaintext_must_be_asked_for(cluster):
    assert "set tls.secret" in cluster.helm("install pathseal-a", {}).stderr
    plain = {"tls": {"allowPlaintext": True}, "autoscaling": {"enabled": False}, "replicas": 3}
    granted = plain | {"grants": VALUES["grants"]}
    assert "grants need tls.secret" in cluster.helm("install pathseal-a", granted).stderr
    spec = cluster.install("pathseal-a", plain | {"rtr": ["[::1]:323"]})["spec"]
    flags = set(spec["template"]["spec"]["containers"][0]["args"])
    assert spec["replicas"] == 3 and {"--allow-plaintext", "--rtr=[::1]:323"} <= flags
