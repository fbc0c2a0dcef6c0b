load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "bgpsec",
    srcs = [
        "as_path.cc",
        "asn.cc",
        "attribute_rules.cc",
        "extend.cc",
        "path.cc",
        "prefix.cc",
        "route.cc",
        "update.cc",
    ],
    hdrs = [
        "as_path.h",
        "asn.h",
        "attribute_rules.h",
        "extend.h",
        "path.h",
        "prefix.h",
        "route.h",
        "update.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//bgpsec:__subpackages__",
        "//client:__subpackages__",
        "//engine:__subpackages__",
        "//gateway:__subpackages__",
        "//plugins:__subpackages__",
        "//rpki:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:text",
        "//crypto/base",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "bgpsec_test",
    size = "small",
    srcs = ["bgpsec_test.cc"],
    deps = [
        ":bgpsec",
        "//bgpsec/testing:reference",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)
