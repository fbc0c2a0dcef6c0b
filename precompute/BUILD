load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "precompute",
    srcs = [
        "background.cc",
        "nonce_pool.cc",
        "restore_watch.cc",
        "slabs.cc",
        "table_cache.cc",
        "table_store.cc",
        "tiers.cc",
        "use_counts.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = ["testing.h"],
    ),
    visibility = [
        "//bench:__subpackages__",
        "//engine:__subpackages__",
        "//server:__subpackages__",
    ],
    deps = [
        "//base",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = ["//engine:__pkg__"],
)

cc_unity_test(
    name = "precompute_test",
    srcs = glob(["*_test.cc"]),
    tags = ["tsan"],
    deps = [
        ":precompute",
        ":testing",
        "@deps//:gtest",
    ],
)
