load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = ["//server:__subpackages__"])

cc_unity_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    deps = [
        "//base",
        "//base:metrics_page",
        "//crypto/curves",
        "//engine",
        "//engine/paths:validate",
        "//proto/wire",
        "//rpki",
        "//server/access",
        "@deps//:absl",
        "@deps//:prometheus",
    ],
)
