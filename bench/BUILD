cc_library(
    name = "measure",
    hdrs = ["measure.h"],
    visibility = ["//bench:__subpackages__"],
    deps = [
        "//crypto/base",
        "@deps//:benchmark",
    ],
)

cc_binary(
    name = "bench",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["measure.h"],
    ),
    data = [":pathseald"],
    deps = [
        ":measure",
        "//base",
        "//bench/arithmetic",
        "//bench/defences",
        "//bench/glv:plain",
        "//bench/taverne",
        "//bgpsec",
        "//client",
        "//client/cli",
        "//client/cli/demo",
        "//crypto/curves",
        "//crypto/curves:all_curves",
        "//engine",
        "//engine/paths:sign",
        "//engine/paths:validate",
        "//precompute:nonces",
        "//precompute:tables",
        "//proto:api",
        "//rpki:key_set",
        "@crypto_mb",
        "@deps//:absl",
        "@deps//:openssl",
        "@deps//:secp256k1",
    ],
)

# TemporaryServer starts the pathseald that lies beside the program.
genrule(
    name = "copy_server",
    srcs = ["//server:pathseald"],
    outs = ["pathseald"],
    cmd = "cp $< $@",
    executable = True,
)

sh_binary(
    name = "tasks",
    srcs = ["//bazel:python.sh"],
    args = ["bench.tasks"],
    data = [
        "tasks.py",
        "//client/python",
        "//server:pathseald",
    ],
)
