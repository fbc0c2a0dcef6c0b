load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "precompute",
    srcs = [
        "background.cc",
        "nonce_pool.cc",
        "slabs.cc",
        "snapshot_signs.cc",
        "table_cache.cc",
        "table_store.cc",
        "tiers.cc",
        "use_counts.cc",
    ],
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//engine:__subpackages__",
        "//server:__subpackages__",
    ],
    deps = [
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "precompute_test",
    srcs = glob(["*_test.cc"]),
    tags = ["tsan"],
    deps = [
        ":precompute",
        "@deps//:gtest",
        "@deps//:openssl",
    ],
)
