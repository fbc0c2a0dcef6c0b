load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "reference",
    testonly = True,
    srcs = ["reference.cc"],
    hdrs = ["reference.h"],
    visibility = [
        "//bgpsec:__subpackages__",
        "//engine:__subpackages__",
        "//plugins:__subpackages__",
        "//rpki:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
