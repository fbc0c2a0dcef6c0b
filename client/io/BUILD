load("//bazel:unity.bzl", "cc_unity_library")

# The command line's files, formats and terminal. Free of gRPC and protobuf.
cc_unity_library(
    name = "io",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "escape.cc",
            "*_test.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["escape.h"],
    ),
    visibility = ["//client:__subpackages__"],
    deps = [
        ":escape",
        "//base",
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

cc_library(
    name = "escape",
    srcs = ["escape.cc"],
    hdrs = ["escape.h"],
    visibility = [
        "//client:__subpackages__",
        "//server/access:__pkg__",
    ],
    deps = ["@deps//:absl"],
)

cc_test(
    name = "blob_test",
    size = "small",
    srcs = ["blob_test.cc"],
    tags = ["no-sanitizer"],
    deps = [
        ":io",
        "@deps//:gtest",
    ],
)
