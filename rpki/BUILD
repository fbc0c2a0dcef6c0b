load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = ["//rpki:__subpackages__"])

USERS = [
    "//bench:__subpackages__",
    "//plugins:__subpackages__",
    "//engine:__subpackages__",
    "//rpki:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
]

cc_unity_library(
    name = "router_key",
    srcs = ["router_key.cc"],
    hdrs = ["router_key.h"],
    visibility = USERS,
    deps = [
        "//base",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "key_set",
    srcs = ["key_set.cc"],
    hdrs = ["key_set.h"],
    visibility = USERS,
    deps = [
        ":router_key",
        "//base",
        "//crypto/curves",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "key_list",
    srcs = ["key_list.cc"],
    hdrs = ["key_list.h"],
    deps = [
        ":key_set",
        "//crypto/base",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "rpki",
    srcs = [
        "expiries.cc",
        "merger.cc",
        "router_keys.cc",
        "trackers.cc",
        "trackers.h",
    ],
    hdrs = [
        "expiries.h",
        "merger.h",
        "router_keys.h",
        "source.h",
    ],
    visibility = USERS,
    deps = [
        ":key_list",
        ":key_set",
        "//base",
        "//base:files",
        "//base:quota",
        "//base:text",
        "//rpki/files",
        "//rpki/rtr",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    visibility = USERS,
    deps = [
        ":key_set",
        "//bgpsec/testing:reference",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

cc_unity_test(
    name = "files_test",
    size = "small",
    srcs = [
        "files_test.cc",
        "key_set_test.cc",
    ],
    deps = [
        ":rpki",
        ":testing",
        "//crypto/curves:all_curves",
        "//crypto/encoding",
        "//rpki/files",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)

cc_unity_test(
    name = "router_keys_test",
    srcs = [
        "caches_test.cc",
        "router_keys_test.cc",
    ],
    hdrs = ["router_keys_fixture.h"],
    tags = ["tsan"],
    deps = [
        ":rpki",
        ":testing",
        "//base",
        "//crypto/curves:all_curves",
        "//rpki/rtr",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)
