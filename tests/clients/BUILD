load("//bazel:pytest.bzl", "pytest_test")

[pytest_test(
    name = src.removesuffix(".py"),
    src = src,
    data = [
        "//client:pathseal",
        "//client/examples:router",
        "//client/python",
        "//docs:python.md",
        "//server:pathseald",
        "//tests/cli:command.py",
        "//tests/e2e:harness",
    ],
    tags = ["no-sanitizer"] if src in [
        "concurrency_test.py",
        "fork_test.py",
        "python_test.py",
    ] else [],
) for src in glob(
    ["*_test.py"],
    exclude = [
        "cmake_test.py",
        "dask_test.py",
        "go_test.py",
    ],
)]

pytest_test(
    name = "cmake_test",
    size = "large",
    src = "cmake_test.py",
    data = [
        "//base:client_sources",
        "//client:sources",
        "//client/examples:router.cc",
        "//docs:cpp.md",
        "//proto:sources",
        "//server:pathseald",
        "//tests/e2e:harness",
    ],
    tags = ["no-sanitizer"],
)

pytest_test(
    name = "go_test",
    size = "large",
    src = "go_test.py",
    data = [
        "//docs:go.md",
        "//proto:sources",
        "//server:pathseald",
        "//tests/e2e:harness",
    ],
    env_inherit = [
        "GOPROXY",
        "GOSUMDB",
        "HTTPS_PROXY",
        "SSL_CERT_FILE",
    ],
    tags = [
        "no-sanitizer",
        "requires-network",
    ],
)

pytest_test(
    name = "dask_test",
    size = "large",
    src = "dask_test.py",
    data = [
        "//client/python",
        "//docs:python.md",
        "//server:pathseald",
        "//tests/e2e:harness",
    ],
    env_inherit = [
        "HTTPS_PROXY",
        "PIP_CERT",
        "PIP_INDEX_URL",
    ],
    tags = [
        "no-sanitizer",
        "requires-network",
    ],
)
