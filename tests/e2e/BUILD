load("//bazel:pytest.bzl", "pytest_test")

filegroup(
    name = "harness",
    srcs = [
        "harness.py",
        "openssl.py",
        "oracle.py",
        "pki.py",
        "wire.py",
    ],
    visibility = ["//tests:__subpackages__"],
)

[pytest_test(
    name = src.removesuffix(".py"),
    src = src,
    data = [
        ":harness",
        "//docs:curves.md",
        "//docs:security.md",
        "//docs:server.md",
        "//server:pathseald",
    ],
    tags = ["no-sanitizer"] if src in [
        "limits_test.py",
        "memory_test.py",
    ] else [],
) for src in glob(["*_test.py"])]
