load("//bazel:pytest.bzl", "pytest_test")

exports_files(["command.py"])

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
        "//docs:replicas.md",
    ] if src == "manual_test.py" else []) + (["//client/cli/demo:pathseal"] if src == "demo_test.py" else []),
    tags = ["no-sanitizer"] if src == "memory_test.py" else [],
) for src in glob(["*_test.py"])]
