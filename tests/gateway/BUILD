load("//bazel:pytest.bzl", "pytest_test")

filegroup(
    name = "lab",
    srcs = [
        "bgp.py",
        "lab.py",
        "//gateway:pathseal-gateway",
    ],
    visibility = ["//tests:__subpackages__"],
)

TAGS = {
    # It makes namespaces of its own. What it adds to the others is the routers, and not our C++.
    "routers_test.py": [
        "no-sandbox",
        "no-sanitizer",
    ],
}

[pytest_test(
    name = src.removesuffix(".py"),
    timeout = "long",
    src = src,
    data = [
        "conftest.py",
        "routers.py",
        ":lab",
        "//docs:gateway.md",
        "//server:pathseald",
        "//tests/e2e:harness",
    ],
    tags = TAGS.get(src, []),
) for src in glob(["*_test.py"])]

sh_binary(
    name = "scale",
    srcs = ["//bazel:python.sh"],
    args = ["tests.gateway.scale"],
    data = [
        "scale.py",
        ":lab",
        "//proto:python",
        "//server:pathseald",
        "//tests/e2e:harness",
    ],
)
