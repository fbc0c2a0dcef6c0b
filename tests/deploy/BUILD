load("//bazel:pytest.bzl", "pytest_test")

[pytest_test(
    name = src.removesuffix(".py"),
    src = src,
    data = [
        "service_monitor.json",
        "//client:pathseal",
        "//deploy",
        "//docs:install.md",
        "//docs:monitoring.md",
        "//server:pathseald",
        "//tests/cli:command.py",
        "//tests/e2e:harness",
        "//tests/gateway:lab",
    ],
    tags = ["no-sanitizer"],
) for src in glob(["*_test.py"])]
