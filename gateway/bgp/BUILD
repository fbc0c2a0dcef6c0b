load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = [
    "//gateway:__subpackages__",
    "//tests:__subpackages__",
])

cc_unity_library(
    name = "bgp",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:text",
        "//bgpsec",
        "@deps//:absl",
        "@deps//:zlib",
    ],
)
