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
    tags = ["no-sanitizer"] if src == "python_test.py" else [],
) for src in glob(["*_test.py"])]
