load("//bazel:pytest.bzl", "pytest_test")

DATA = [
    "hogs.py",
    "soak.py",
    "traffic.py",
    "//proto:python",
    "//server:pathseald",
    "//tests/e2e:harness",
]

sh_binary(
    name = "soak",
    srcs = ["//bazel:python.sh"],
    args = ["tests.soak.soak"],
    data = DATA,
)

pytest_test(
    name = "soak_test",
    src = "soak_test.py",
    data = [file for file in DATA if file != "//proto:python"],
)
