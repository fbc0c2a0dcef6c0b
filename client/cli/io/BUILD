load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

# The command line's files, formats and terminal. Free of gRPC and protobuf.
cc_unity_library(
    name = "io",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client:__subpackages__",
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//base",
        "//base:files",
        "//base:text",
        "//bgpsec",
        "//bgpsec/capture",
        "//bgpsec/mrt",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "@deps//:absl",
        "@deps//:bzip2",
        "@deps//:ftxui",
        "@deps//:lzma",
        "@deps//:openssl",
        "@deps//:pcap",
        "@deps//:simdjson",
        "@deps//:zlib",
        "@deps//:zstd",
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
