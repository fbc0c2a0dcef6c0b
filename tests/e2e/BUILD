load("//bazel:pytest.bzl", "pytest_test")

filegroup(
    name = "harness",
    srcs = [
        "callers.py",
        "harness.py",
        "openssl.py",
        "oracle.py",
        "pki.py",
        "wire.py",
    ],
    visibility = ["//tests:__subpackages__"],
)

TAGS = {
    "limits_test.py": ["no-sanitizer"],
    "many_keys_test.py": ["no-sanitizer"],
    "memory_test.py": ["no-sanitizer"],
    # The sandbox has only one user, to whom all files must belong.
    "store_test.py": ["no-sandbox"],
}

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
    tags = TAGS.get(src, []),
) for src in glob(["*_test.py"])]
