load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "mrt",
    srcs = [
        "format.h",
        "reader.cc",
        "writer.cc",
    ],
    hdrs = [
        "reader.h",
        "writer.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//client:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//bgpsec",
        "//crypto/base",
        "@deps//:absl",
    ],
)

cc_test(
    name = "mrt_test",
    size = "small",
    srcs = ["mrt_test.cc"],
    deps = [
        ":mrt",
        "//bgpsec/testing:reference",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)
