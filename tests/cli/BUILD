load("//bazel:pytest.bzl", "pytest_test")

exports_files(["command.py"])

TAGS = {
    # As root, tcpdump sets its groups, which the sandbox forbids.
    "captures_test.py": ["no-sandbox"],
    "memory_test.py": ["no-sanitizer"],
}

[pytest_test(
    name = src.removesuffix(".py"),
    src = src,
    data = [
        "command.py",
        "jose.py",
        "packets.py",
        "routes.py",
        "//client:pathseal",
        "//server:pathseald",
        "//tests/e2e:harness",
    ] + ([
        "//docs:bgpsec.md",
        "//docs:cli.md",
        "//docs:grpc.md",
        "//docs:keys.md",
        "//docs:replicas.md",
    ] if src == "manual_test.py" else []) + (["//client/cli/demo:pathseal"] if src == "demo_test.py" else []),
    tags = TAGS.get(src, []),
) for src in glob(["*_test.py"])]
