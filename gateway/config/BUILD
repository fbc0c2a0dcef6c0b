load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = [
    "//gateway:__subpackages__",
    "//tests:__subpackages__",
])

cc_unity_library(
    name = "config",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:addresses",
        "//base:files",
        "//base:text",
        "//bgpsec",
        "//client:environment",
        "//gateway/bgp",
        "@deps//:absl",
        "@deps//:tomlplusplus",
    ],
)
