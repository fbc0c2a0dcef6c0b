load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = [
    "//bench:__subpackages__",
    "//engine:__subpackages__",
    "//plugins:__subpackages__",
    "//server:__subpackages__",
])

# Starts no thread.
cc_unity_library(
    name = "tables",
    srcs = [
        "slabs.cc",
        "table_cache.cc",
        "table_store.cc",
        "tiers.cc",
        "use_counts.cc",
    ],
    hdrs = [
        "slabs.h",
        "stats.h",
        "table_cache.h",
        "table_store.h",
        "tiers.h",
        "use_counts.h",
    ],
    deps = [
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "hops",
    srcs = ["hop_cache.cc"],
    hdrs = [
        "hop_cache.h",
        "stats.h",
    ],
    deps = [
        "//base",
        "//crypto/base",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "nonces",
    srcs = [
        "background.cc",
        "nonce_pool.cc",
        "restore_watch.cc",
    ],
    hdrs = [
        "background.h",
        "nonce_pool.h",
        "restore_watch.h",
        "stats.h",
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
        ":hops",
        ":nonces",
        ":tables",
        ":testing",
        "//crypto/curves:all_curves",
        "@deps//:gtest",
    ],
)
