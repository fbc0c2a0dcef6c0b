load("//bazel:pytest.bzl", "pytest_test")
load("//crypto/curves:prime_curve.bzl", "curve_defines")

# Everything here examines the optimised code, which another sanitizer would change.

cc_binary(
    name = "valgrind_probe",
    testonly = True,
    srcs = [
        "leaks.h",
        "valgrind_probe.cc",
    ],
    deps = [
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
        "//crypto/kernels:ifma.cc",
    ],
    copts = [
        "-fsanitize=memory",
        "-fno-sanitize-memory-param-retval",  # Passing a secret to a function is no leak.
        "-U_FORTIFY_SOURCE",
        "-Wno-psabi",
    ],
    linkopts = [
        "-fsanitize=memory",
        "-fsanitize-link-c++-runtime",
    ],
    local_defines = curve_defines(
        "crypto/curves/p256.h",
        "P256Parameters",
        inline_multiply = False,
    ),
    deps = [
        "//crypto/curves:p256_parameters",
        "//crypto/kernels:prelude",
    ],
)

pytest_test(
    name = "taint_test",
    src = "taint_test.py",
    data = [
        ":msan_probe",
        ":valgrind_probe",
    ],
    tags = ["no-sanitizer"],
)

cc_test(
    name = "stack_test",
    size = "small",
    srcs = ["stack_test.cc"],
    tags = ["no-sanitizer"],
    deps = [
        "//crypto/scheme",
        "//tests/support:subjects",
        "@deps//:gtest",
    ],
)
