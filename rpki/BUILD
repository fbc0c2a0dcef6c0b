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

cc_library(
    name = "descriptor",
    hdrs = ["descriptor.h"],
)

cc_library(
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
    deps = [
        ":key_set",
        "//bgpsec/testing:reference",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
