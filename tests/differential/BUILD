load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_test(
    name = "differential_test",
    size = "medium",
    srcs = glob(["*_test.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["oracle.h"],
    ),
    shard_count = 2,
    deps = [
        ":oracle",
        "//crypto/curves:all_curves",
        "//crypto/field",
        "//crypto/scheme",
        "//engine",
        "//tests/support:subjects",
        "@deps//:gtest",
        "@deps//:secp256k1",
    ],
)

cc_unity_library(
    name = "oracle",
    testonly = True,
    srcs = ["oracle.cc"],
    hdrs = ["oracle.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
