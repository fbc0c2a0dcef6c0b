load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

# The command line's files, formats and terminal. Free of gRPC and protobuf.
cc_unity_library(
    name = "io",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//client:__subpackages__"],
    deps = [
        "//base",
        "//base:files",
        "//base:text",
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

cc_unity_test(
    name = "blob_test",
    size = "small",
    srcs = ["blob_test.cc"],
    tags = ["no-sanitizer"],
    deps = [
        ":io",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)
