load("//bazel:unity.bzl", "cc_unity_library")

package(default_visibility = ["//visibility:public"])

exports_files(["curve_of.cc"])

# Which curves' kernels a sanitizer instruments.
[config_setting(
    name = "instrument_" + which,
    define_values = {"instrumented": which},
) for which in [
    "all",
    "p256",
    "samples",
]]

[config_setting(
    name = "instrument_%s_with_ifma" % which,
    define_values = {
        "cpu_has_ifma": "1",
        "instrumented": which,
    },
) for which in [
    "p256",
    "samples",
]]

cc_library(
    name = "parameters",
    hdrs = ["parameters.h"],
    deps = ["//crypto/base"],
)

cc_library(
    name = "curve",
    hdrs = ["curve.h"],
    deps = [
        ":parameters",
        "//crypto/kernels:table",
    ],
)

# Libraries depend on this. Each program then links one of the two lists below.
cc_unity_library(
    name = "curves",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
    implementation_deps = [
        "//base:text",
        "//crypto/curves/prime:p256",
    ],
    deps = [
        ":curve",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "all_curves",
    srcs = ["all_curves.cc"],
    implementation_deps = [
        ":curves",
        "//crypto/curves/binary",
        "//crypto/curves/prime",
    ],
    alwayslink = True,
)

cc_unity_library(
    name = "only_p256",
    srcs = ["only_p256.cc"],
    implementation_deps = [":curves"],
    alwayslink = True,
)
