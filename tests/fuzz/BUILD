load("//bazel:unity.bzl", "cc_unity_library")

config_setting(
    name = "instrumented",
    define_values = {"fuzzing": "on"},
)

# No platform has this value. @platforms//:incompatible would need a download.
constraint_setting(name = "needs")

constraint_value(
    name = "needs_config_asan",
    constraint_setting = ":needs",
)

cc_unity_library(
    name = "targets",
    testonly = True,
    srcs = glob(["*.cc"]),
    hdrs = ["target.h"],
    deps = [
        "//base:text",
        "//bgpsec",
        "//bgpsec/capture",
        "//bgpsec/mrt",
        "//bgpsec/testing:reference",
        "//client/cli/io",
        "//crypto/curves:all_curves",
        "//crypto/encoding",
        "//gateway/bgp",
        "//gateway/session",
        "//keystore",
        "//rpki:testing",
        "//rpki/files",
        "//rpki/profile",
        "//rpki/rtr",
        "//server/access",
        "//tests/differential:oracle",
        "//tests/support:subjects",
        "@deps//:absl",
    ],
    alwayslink = True,
)

# Needs --config=asan, which instruments the parsers.
cc_binary(
    name = "fuzzer",
    testonly = True,
    linkopts = ["-fsanitize=fuzzer"],
    target_compatible_with = select({
        ":instrumented": [],
        "//conditions:default": [":needs_config_asan"],
    }),
    deps = [":targets"],
)

sh_test(
    name = "fuzz_test",
    srcs = ["fuzz.sh"],
    args = [
        "$(rootpath :fuzzer)",
        "@",
        "3",
    ],
    data = [":fuzzer"],
)
