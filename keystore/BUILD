load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "keystore",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//engine:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:files",
        "//base:text",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

cc_unity_test(
    name = "key_store_test",
    size = "small",
    srcs = ["key_store_test.cc"],
    data = glob(["testdata/**"]),
    tags = ["tsan"],
    deps = [
        ":keystore",
        "//crypto/curves:all_curves",
        "@deps//:gtest",
    ],
)
