load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

package(default_visibility = [
    "//bench:__subpackages__",
    "//engine:__subpackages__",
    "//plugins:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

VERIFIER_SRCS = [
    "call.cc",
    "verifier.cc",
]

VERIFIER_HDRS = [
    "call.h",
    "runner.h",
    "slices.h",
    "verifier.h",
]

# Needs no key store, thread or socket, so a program can embed it.
cc_unity_library(
    name = "verifier",
    srcs = VERIFIER_SRCS,
    hdrs = VERIFIER_HDRS,
    deps = [
        "//base",
        "//crypto/curves",
        "//crypto/scheme",
        "//precompute:tables",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "engine",
    srcs = glob(
        ["*.cc"],
        exclude = VERIFIER_SRCS + ["*_test.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = VERIFIER_HDRS,
    ),
    deps = [
        ":verifier",
        "//base",
        "//base:quota",
        "//base:text",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "//keystore",
        "//precompute:hops",
        "//precompute:nonces",
        "@deps//:absl",
    ],
)

cc_unity_test(
    name = "engine_test",
    srcs = glob(["*_test.cc"]),
    tags = ["tsan"],
    deps = [
        ":engine",
        "//crypto/curves:all_curves",
        "//precompute:testing",
        "@deps//:gtest",
    ],
)
