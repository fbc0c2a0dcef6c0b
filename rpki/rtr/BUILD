load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "rtr",
    srcs = [
        "client.cc",
        "connection.cc",
        "session.cc",
    ],
    hdrs = [
        "client.h",
        "connection.h",
        "session.h",
    ],
    linkopts = ["-pthread"],
    visibility = [
        "//rpki:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//bgpsec",
        "//crypto/base",
        "//crypto/encoding",
        "//rpki:descriptor",
        "//rpki:key_list",
        "@deps//:absl",
    ],
)
