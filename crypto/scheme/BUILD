load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "scheme",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    local_defines = ["OPENSSL_SUPPRESS_DEPRECATED"],  # See hash.cc.
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/field",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
