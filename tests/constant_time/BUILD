load("//bazel:pytest.bzl", "pytest_test")
load("//crypto/curves:curves.bzl", "MSAN_COPTS")

# Everything here examines the optimised code, which another sanitizer would change.

config_setting(
    name = "cpu_has_ifma",
    define_values = {"cpu_has_ifma": "1"},
)

cc_binary(
    name = "valgrind_probe",
    testonly = True,
    srcs = [
        "leaks.h",
        "valgrind_probe.cc",
    ],
    deps = [
        "//crypto/curves:all_curves",
        "//crypto/scheme",
        "//tests/support:subjects",
    ],
)

cc_binary(
    name = "msan_probe",
    testonly = True,
    srcs = [
        "leaks.h",
        "msan_probe.cc",
        "//crypto/base:sources",
        "//crypto/field:inverse.cc",
    ],
    copts = MSAN_COPTS,
    linkopts = [
        "-fsanitize=memory",
        "-fsanitize-link-c++-runtime",
    ],
    tags = ["manual"],
    deps = [
        "//crypto/curves/binary:binary_msan",
        "//crypto/curves/prime:prime_msan",
    ],
)

pytest_test(
    name = "taint_test",
    src = "taint_test.py",
    # Its kernels take minutes to compile, and run on no other CPU.
    data = [":valgrind_probe"] + select({
        ":cpu_has_ifma": [":msan_probe"],
        "//conditions:default": [],
    }),
    shard_count = 4,
    tags = ["no-sanitizer"],
)

cc_test(
    name = "stack_test",
    size = "small",
    srcs = ["stack_test.cc"],
    tags = ["no-sanitizer"],
    deps = [
        "//crypto/curves:all_curves",
        "//crypto/scheme",
        "//tests/support:subjects",
        "@deps//:gtest",
    ],
)
