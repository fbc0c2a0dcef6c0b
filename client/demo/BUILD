load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "demo",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//client:__pkg__",
    ],
    deps = [
        "//bgpsec",
        "//client",
        "//client/cli",
        "//client/io",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
