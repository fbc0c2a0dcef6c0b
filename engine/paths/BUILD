load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = [
    "//bench:__subpackages__",
    "//plugins:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

cc_unity_library(
    name = "sign",
    srcs = ["sign.cc"],
    hdrs = ["sign.h"],
    deps = [
        "//base",
        "//bgpsec",
        "//crypto/curves",
        "//crypto/scheme",
        "//engine",
        "//keystore",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "validate",
    srcs = ["validate.cc"],
    hdrs = ["validate.h"],
    deps = [
        "//base",
        "//bgpsec",
        "//crypto/curves",
        "//crypto/scheme",
        "//engine:verifier",
        "//precompute:hops",
        "//rpki:router_key",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "paths_test",
    size = "small",
    srcs = ["paths_test.cc"],
    tags = ["tsan"],
    deps = [
        ":sign",
        ":validate",
        "//bgpsec/testing:reference",
        "//crypto/curves:all_curves",
        "//rpki:key_set",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)

cc_unity_test(
    name = "embedded_test",
    size = "small",
    srcs = ["embedded_test.cc"],
    deps = [
        ":validate",
        "//bgpsec/testing:reference",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)
