load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "paths",
    srcs = [
        "sign.cc",
        "validate.cc",
    ],
    hdrs = [
        "sign.h",
        "validate.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//bgpsec",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "//engine",
        "//keystore",
        "//rpki:key_set",
        "@deps//:absl",
    ],
)

cc_test(
    name = "paths_test",
    size = "small",
    srcs = ["paths_test.cc"],
    tags = ["tsan"],
    deps = [
        ":paths",
        "//bgpsec/testing:reference",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)
