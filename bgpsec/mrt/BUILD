load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "mrt",
    srcs = [
        "entry.cc",
        "format.h",
        "reader.cc",
        "speaker.cc",
        "writer.cc",
    ],
    hdrs = [
        "entry.h",
        "reader.h",
        "speaker.h",
        "writer.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//bgpsec:__subpackages__",
        "//client:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//bgpsec",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "mrt_test",
    size = "small",
    srcs = ["mrt_test.cc"],
    deps = [
        ":mrt",
        "//bgpsec/testing:reference",
        "//crypto/curves:only_p256",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)
