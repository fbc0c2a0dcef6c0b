load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "files",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//rpki:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:files",
        "//base:json",
        "//base:quota",
        "//base:text",
        "//bgpsec",
        "//crypto/base",
        "//crypto/encoding",
        "//crypto/scheme",
        "//rpki:key_list",
        "@deps//:absl",
        "@deps//:openssl",
        "@deps//:simdjson",
    ],
)
