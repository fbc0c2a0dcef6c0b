load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "access",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//client/io:escape",
        "//crypto/base",
        "//crypto/encoding",
        "//keystore",
        "//keystore/tls",
        "//rpki/files",
        "@deps//:absl",
        "@deps//:openssl",
        "@deps//:simdjson",
    ],
)

cc_test(
    name = "policy_test",
    size = "small",
    srcs = ["policy_test.cc"],
    deps = [
        ":access",
        "@deps//:gtest",
    ],
)
