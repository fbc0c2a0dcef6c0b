load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "access",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:files",
        "//base:json",
        "//base:text",
        "//crypto/encoding",
        "//keystore",
        "//keystore/tls",
        "@deps//:absl",
        "@deps//:openssl",
        "@deps//:simdjson",
    ],
)

cc_unity_test(
    name = "policy_test",
    size = "small",
    srcs = ["policy_test.cc"],
    deps = [
        ":access",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)
