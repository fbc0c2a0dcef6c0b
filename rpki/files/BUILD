load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "files",
    srcs = glob(
        ["*.cc"],
        exclude = ["vault_list.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["vault_list.h"],
    ),
    visibility = [
        "//rpki:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":vault_list",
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

cc_unity_library(
    name = "vault_list",
    srcs = ["vault_list.cc"],
    hdrs = ["vault_list.h"],
    visibility = ["//plugins/srx:__pkg__"],
    deps = [
        "//base",
        "//base:text",
        "//bgpsec",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)
