load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")
load("//plugins:plugin.bzl", "plugin")

cc_unity_library(
    name = "pkcs11",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:text",
        "//client/blocking",
        # The server does the arithmetic. This list is only for the parser of TLS files to link.
        "//crypto/curves:only_p256",
        "//crypto/encoding",
        "//plugins:host",
        "//proto/wire",
        "@deps//:absl",
        "@deps//:openssl",
        "@static//:pkcs11",
    ],
    alwayslink = True,
)

plugin(
    name = "libpathseal_pkcs11.so",
    exports = ["C_GetFunctionList"],
    deps = [":pkcs11"],
)

cc_unity_test(
    name = "pkcs11_test",
    srcs = ["pkcs11_test.cc"],
    data = [
        "//client:pathseal",
        "//server:pathseald",
    ],
    deps = [
        ":pkcs11",
        "@deps//:gtest",
    ],
)
