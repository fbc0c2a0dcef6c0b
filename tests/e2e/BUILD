load("//bazel:pytest.bzl", "pytest_test")

filegroup(
    name = "harness",
    srcs = [
        "harness.py",
        "oracle.py",
    ],
    visibility = ["//tests:__subpackages__"],
)

[pytest_test(
    name = src.removesuffix(".py"),
    src = src,
    data = [
        ":harness",
        "//server:pathseald",
    ] + (["//docs:server.md"] if src == "process_test.py" else []),
) for src in glob(["*_test.py"])]
