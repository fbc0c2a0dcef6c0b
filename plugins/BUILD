load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "host",
    srcs = ["host.cc"],
    hdrs = [
        "host.h",
        "shared_lock.h",
    ],
    visibility = ["//plugins:__subpackages__"],
    deps = [
        "//base",
        "//base:text",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
