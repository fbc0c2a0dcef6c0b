cc_test(
    name = "differential_test",
    size = "medium",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["oracle.*"],
    ),
    shard_count = 2,
    deps = [
        ":oracle",
        "//crypto/field",
        "//crypto/scheme",
        "//tests/support:subjects",
        "@deps//:gtest",
        "@deps//:secp256k1",
    ],
)

cc_library(
    name = "oracle",
    testonly = True,
    srcs = ["oracle.cc"],
    hdrs = ["oracle.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
