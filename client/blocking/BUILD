load("//bazel:unity.bzl", "cc_unity_library")

# For plug-ins. It needs neither gRPC nor libprotobuf, and starts no thread.
cc_unity_library(
    name = "blocking",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//plugins:__subpackages__"],
    deps = [
        "//base",
        "//base:addresses",
        "//client:environment",
        "//crypto/encoding",
        "//keystore/tls",
        "//proto/wire",
        "@deps//:absl",
        "@deps//:libssl",
        "@deps//:nghttp2",
    ],
)
