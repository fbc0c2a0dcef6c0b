load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

cc_unity_library(
    name = "encoding",
    srcs = [
        "algorithm.cc",
        "algorithm.h",
        "container.cc",
        "container.h",
        "csr.cc",
        "der.cc",
        "explicit_curve.cc",
        "explicit_curve.h",
        "key_file.cc",
        "names.cc",
        "pem.cc",
        "private_key_signs.cc",
        "public_key.cc",
        "secret_text.cc",
        "spki.h",
        "wrappings.cc",
        "x509.cc",
    ],
    hdrs = [
        "csr.h",
        "der.h",
        "key_file.h",
        "names.h",
        "pem.h",
        "private_key_signs.h",
        "public_key.h",
        "secret_text.h",
        "wrappings.h",
        "x509.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//base:text",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

cc_unity_test(
    name = "encoding_test",
    size = "small",
    srcs = ["encoding_test.cc"],
    deps = [
        ":encoding",
        "//crypto/curves:all_curves",
        "@deps//:gtest",
    ],
)
