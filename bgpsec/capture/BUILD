load("//bazel:unity.bzl", "cc_unity_library")

# From captured packets to routes. The files that hold packets are the command line's business.
cc_unity_library(
    name = "capture",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//client:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//bgpsec",
        "//bgpsec/mrt",
        "@deps//:absl",
    ],
)
