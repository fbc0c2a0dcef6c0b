load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "tls",
    srcs = ["tls_files.cc"],
    hdrs = ["tls_files.h"],
    visibility = [
        "//client:__subpackages__",
        "//server:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:files",
        "//base:text",
        "//crypto/base",
        "//crypto/encoding",
        "@deps//:absl",
        "@deps//:libssl",
    ],
)
