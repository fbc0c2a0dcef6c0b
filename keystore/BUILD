load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "keystore",
    srcs = [
        "folder.cc",
        "folder.h",
        "format.cc",
        "format.h",
        "key_store.cc",
        "stored_key.cc",
    ],
    hdrs = [
        "key_store.h",
        "stored_key.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//engine:__subpackages__",
        "//server:__subpackages__",
    ],
    deps = [
        "//crypto/base",
        "//crypto/curves",
        "//crypto/encoding",
        "//crypto/scheme",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

cc_test(
    name = "key_store_test",
    size = "small",
    srcs = ["key_store_test.cc"],
    data = glob(["testdata/**"]),
    tags = ["tsan"],
    deps = [
        ":keystore",
        "@deps//:gtest",
    ],
)
