load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = ["//server:__subpackages__"])

# Apart from gRPC, so that ThreadSanitizer can check it.
cc_unity_library(
    name = "admission",
    srcs = [
        "open_calls.cc",
        "scheduler.cc",
        "weigh.cc",
    ],
    hdrs = [
        "lane.h",
        "open_calls.h",
        "scheduler.h",
        "weigh.h",
    ],
    deps = [
        "//base",
        "//proto/wire",
    ],
)

cc_unity_test(
    name = "scheduling_test",
    size = "small",
    srcs = ["scheduling_test.cc"],
    tags = ["tsan"],
    deps = [
        ":admission",
        "@deps//:gtest",
    ],
)
