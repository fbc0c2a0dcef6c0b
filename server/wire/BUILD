load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "wire",
    srcs = [
        "format.cc",
        "reader.cc",
        "writer.cc",
    ],
    hdrs = [
        "format.h",
        "reader.h",
        "writer.h",
    ],
    visibility = [
        "//server:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//crypto/base",
        "//engine",
        "@deps//:absl",
        "@deps//:protobuf",
    ],
)
