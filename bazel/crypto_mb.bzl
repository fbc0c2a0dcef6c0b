"""Intel's crypto_mb, a peer in the benchmarks. Nothing else depends on it, or fetches it."""

_BUILD = """
cc_library(
    name = "crypto_mb",
    srcs = ["lib/libcrypto_mb.a"],
    hdrs = glob(["include/**/*.h"]),
    includes = ["include/aggregator"],
    visibility = ["//visibility:public"],
    deps = ["@deps//:openssl"],
)
"""

def _crypto_mb_impl(ctx):
    pip = [ctx.getenv("CONDA_PREFIX") + "/bin/python", "-m", "pip"]
    packages = ["ipp-crypto-%s==%s" % (part, ctx.attr.version) for part in ["static", "include"]]
    result = ctx.execute(pip + ["install", "--no-deps", "--prefix", "."] + packages)
    if result.return_code != 0:
        fail(result.stderr)
    ctx.file("BUILD", _BUILD)

crypto_mb = repository_rule(implementation = _crypto_mb_impl, attrs = {"version": attr.string()})
