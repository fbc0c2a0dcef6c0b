load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = ["//server:__subpackages__"])

cc_unity_library(
    name = "handlers",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//crypto/curves",
        "//crypto/encoding",
        "//engine",
        "//engine/paths:sign",
        "//engine/paths:validate",
        "//keystore",
        "//proto/wire",
        "//rpki",
        "//server/access",
        "//server/admission",
        "//server/metrics",
        "//server/rollover",
        "@deps//:absl",
    ],
)
