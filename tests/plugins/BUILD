load("//bazel:pytest.bzl", "pytest_test")

# A sanitizer needs its host's help, so the unit tests in //plugins take those runs.
[pytest_test(
    name = src.removesuffix(".py"),
    src = src,
    data = [
        "hosts.py",
        "srx.py",
        "//client:pathseal",
        "//docs:plugins.md",
        "//plugins/pkcs11:libpathseal_pkcs11.so",
        "//plugins/srx:libpathseal_srx.so",
        "//server:pathseald",
        "//tests/cli:command.py",
        "//tests/e2e:harness",
    ],
    tags = ["no-sanitizer"],
) for src in glob(["*_test.py"])]
