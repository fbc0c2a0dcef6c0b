load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = ["//server:__subpackages__"])

cc_unity_library(
    name = "metrics",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:metrics_page",
        "//bgpsec",
        "//crypto/curves",
        "//crypto/encoding",
        "//engine",
        "//engine/paths:validate",
        "//rpki",
        "//server/access",
        "@deps//:absl",
        "@deps//:prometheus",
    ],
)

cc_unity_test(
    name = "bounds_test",
    size = "small",
    srcs = ["bounds_test.cc"],
    deps = [
        ":metrics",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)
