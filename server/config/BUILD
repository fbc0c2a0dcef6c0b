load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = ["//server:__subpackages__"])

cc_unity_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        "//base",
        "//base:command_line",
        "//crypto/base",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "config",
    srcs = [
        "cpus.cc",
        "settings.cc",
        "sockets.cc",
        "tcp_address.cc",
    ],
    hdrs = [
        "cpus.h",
        "settings.h",
        "sockets.h",
        "tcp_address.h",
    ],
    deps = [
        ":flags",
        "//base",
        "//base:addresses",
        "//base:files",
        "//base:text",
        "//engine",
        "//rpki",
        "//server/access",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "host_test",
    size = "small",
    srcs = ["host_test.cc"],
    deps = [
        ":config",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)
