load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")
load("//plugins:plugin.bzl", "plugin")

cc_unity_library(
    name = "srx",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:files",
        "//base:text",
        "//bgpsec",
        "//client/blocking",
        "//crypto/curves:only_p256",
        "//crypto/encoding",
        "//crypto/scheme",
        "//engine/paths:validate",
        "//plugins:host",
        "//proto/wire",
        "//rpki/files:vault_list",
        "@deps//:absl",
    ],
    alwayslink = True,
)

plugin(
    name = "libpathseal_srx.so",
    exports = [
        "cleanKeys",
        "cleanPrivateKeys",
        "freeHashMessage",
        "freeSignature",
        "getDebugLevel",
        "init",
        "isAlgorithmSupported",
        "registerPrivateKey",
        "registerPublicKey",
        "release",
        "setDebugLevel",
        "sign",
        "unregisterPrivateKey",
        "unregisterPublicKey",
        "validate",
    ],
    deps = [":srx"],
)

cc_unity_test(
    name = "srx_test",
    size = "small",
    srcs = ["srx_test.cc"],
    tags = ["tsan"],
    deps = [
        ":srx",
        "//bgpsec/testing:reference",
        "@deps//:gtest",
    ],
)
