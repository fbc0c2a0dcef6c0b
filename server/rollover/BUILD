load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "rollover",
    srcs = ["rollover.cc"],
    hdrs = ["rollover.h"],
    visibility = ["//server:__subpackages__"],
    deps = [
        "//base",
        "//base:files",
        "//base:text",
        "//keystore",
        "//rpki",
        "@deps//:absl",
    ],
)
