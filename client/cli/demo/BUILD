load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "demo",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    precompiled = "//bazel:grpc",
    visibility = [
        "//bench:__subpackages__",
        "//client:__pkg__",
    ],
    deps = [
        "//base",
        "//base:addresses",
        "//base:text",
        "//bgpsec",
        "//client",
        "//client/cli",
        "//client/cli/io",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

# What `./run demo` builds: both programs with P-256 alone, side by side.
cc_binary(
    name = "pathseal",
    data = [":pathseald"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//client:main",
        "//crypto/curves:only_p256",
    ],
)

cc_binary(
    name = "pathseald",
    deps = [
        "//crypto/curves:only_p256",
        "//server:main",
    ],
)
