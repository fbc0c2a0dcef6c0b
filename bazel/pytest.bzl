"""End-to-end tests in Python, which call the built programs as a user's code would."""

def pytest_test(name, src, data = [], **kwargs):
    """Runs one file under the toolchain's pytest, with the API's Python stubs importable."""
    native.sh_test(
        name = name,
        srcs = ["//bazel:pytest.sh"],
        args = ["$(rootpath %s)" % src],
        data = [src, "//bazel:pytest_shards.py", "//proto:python"] + data,
        **kwargs
    )
