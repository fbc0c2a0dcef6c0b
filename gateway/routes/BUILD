load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = [
    "//gateway:__subpackages__",
    "//tests:__subpackages__",
])

cc_unity_library(
    name = "routes",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:text",
        "//bgpsec",
        "//crypto/scheme",
        "//gateway/bgp",
        "//gateway/config",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "routes_test",
    size = "small",
    srcs = ["routes_test.cc"],
    deps = [
        ":routes",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)
