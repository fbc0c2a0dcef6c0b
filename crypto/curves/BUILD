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

cc_library(
    name = "curves",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
    implementation_deps = [
        "//crypto/curves/binary",
        "//crypto/curves/prime",
    ],
    deps = [
        ":curve",
        "@deps//:absl",
    ],
)
