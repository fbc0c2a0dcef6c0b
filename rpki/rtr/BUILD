load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "rtr",
    srcs = [
        "client.cc",
        "connection.cc",
        "records.cc",
        "session.cc",
    ],
    hdrs = [
        "client.h",
        "connection.h",
        "records.h",
        "session.h",
    ],
    linkopts = ["-pthread"],
    visibility = [
        "//rpki:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:addresses",
        "//base:quota",
        "//base:text",
        "//crypto/scheme",
        "//rpki:key_list",
        "@deps//:absl",
    ],
)
