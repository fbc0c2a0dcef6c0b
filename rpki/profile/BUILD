load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "profile",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client/cli:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:text",
        "//crypto/encoding",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
