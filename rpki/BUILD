load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = ["//rpki:__subpackages__"])

USERS = [
    "//bench:__subpackages__",
    "//engine:__subpackages__",
    "//rpki:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
]

cc_library(
    name = "key_set",
    srcs = ["key_set.cc"],
    hdrs = ["key_set.h"],
    visibility = USERS,
    deps = [
        "//bgpsec",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_library(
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
        "router_keys.cc",
        "trackers.cc",
        "trackers.h",
    ],
    hdrs = [
        "router_keys.h",
        "source.h",
    ],
    visibility = USERS,
    deps = [
        ":key_list",
        ":key_set",
        "//rpki/files",
        "//rpki/rtr",
        "@deps//:absl",
    ],
)

cc_library(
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

cc_test(
    name = "files_test",
    size = "small",
    srcs = ["files_test.cc"],
    deps = [
        ":testing",
        "//crypto/encoding",
        "//rpki/files",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)

cc_test(
    name = "router_keys_test",
    srcs = ["router_keys_test.cc"],
    tags = ["tsan"],
    deps = [
        ":rpki",
        ":testing",
        "//base",
        "//rpki/rtr",
        "@deps//:absl",
        "@deps//:gtest",
    ],
)
