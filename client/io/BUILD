load("//bazel:unity.bzl", "cc_unity_library")

# The command line's files, formats and terminal. Free of gRPC and protobuf.
cc_unity_library(
    name = "io",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//client:__subpackages__"],
    deps = [
        "//bgpsec",
        "//bgpsec/mrt",
        "//crypto/base",
        "//crypto/encoding",
        "@deps//:absl",
        "@deps//:bzip2",
        "@deps//:ftxui",
        "@deps//:simdjson",
        "@deps//:zlib",
    ],
)
