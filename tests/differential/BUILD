cc_test(
    name = "differential_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    shard_count = 2,
    deps = [
        "//crypto/field",
        "//crypto/scheme",
        "//tests/support:subjects",
        "@deps//:gtest",
    ],
)
