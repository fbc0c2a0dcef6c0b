load("//crypto/curves:prime_curve.bzl", "KERNEL_COPTS", "curve_defines")

# The kernels export whole operations only, so these files compile them again.
cc_library(
    name = "arithmetic",
    srcs = glob(["*.cc"]),
    copts = KERNEL_COPTS,
    local_defines = curve_defines(
        "bench/arithmetic/parameters.h",
        "MeasuredParameters",
        inline_multiply = True,
    ),
    textual_hdrs = [
        "parameters.h",
        "parts.inc",
        "reductions.inc",
        "//crypto/kernels:back_ends",
    ],
    visibility = ["//bench:__pkg__"],
    deps = [
        "//bench:measure",
        "//crypto/curves:p256_parameters",
        "//crypto/kernels:prelude",
    ],
    alwayslink = True,
)
