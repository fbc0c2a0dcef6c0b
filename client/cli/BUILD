load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "cli",
    srcs = glob([
        "*.cc",
        "jobs/*.cc",
    ]),
    hdrs = glob([
        "*.h",
        "jobs/*.h",
    ]),
    precompiled = "//bazel:grpc",
    visibility = [
        "//bench:__subpackages__",
        "//client:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:addresses",
        "//base:text",
        "//bgpsec",
        "//bgpsec/mrt",
        "//client",
        "//client:checked_tls",
        "//client/cli/io",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "//proto:retries",
        "//rpki/profile",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
