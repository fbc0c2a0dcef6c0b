load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "engine",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//engine:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "//keystore",
        "//precompute",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "engine_test",
    srcs = glob(["*_test.cc"]),
    tags = ["tsan"],
    deps = [
        ":engine",
        "//precompute:testing",
        "@deps//:gtest",
    ],
)
