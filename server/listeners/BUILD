load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = ["//server:__subpackages__"])

cc_unity_library(
    name = "listeners",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    precompiled = "//bazel:grpc",
    deps = [
        "//base",
        "//base:addresses",
        "//base:files",
        "//base:metrics_page",
        "//base:quota",
        "//base:text",
        "//proto:api",
        "//proto:health",
        "//proto:retries",
        "//server/access",
        "//server/admission",
        "//server/handlers",
        "@deps//:absl",
        "@deps//:grpc",
        "@deps//:grpc_reflection",
        "@deps//:libssl",
    ],
)
