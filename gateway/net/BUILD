load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = [
    "//gateway:__subpackages__",
    "//tests:__subpackages__",
])

cc_unity_library(
    name = "net",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//gateway/config",
        "//gateway/session",
        "@deps//:absl",
        "@deps//:asio",
    ],
)
