load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "cli",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//client:__subpackages__",
    ],
    deps = [
        "//bgpsec",
        "//bgpsec/mrt",
        "//client",
        "//client/io",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "//keystore/tls",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
