load("//crypto/curves:curves.bzl", "KERNEL_COPTS", "curve_defines")

# The kernels export whole operations only, so these files compile them again.
cc_library(
    name = "arithmetic",
    srcs = glob(["*.cc"]),
    copts = KERNEL_COPTS,
    local_defines = curve_defines(
        "bench/arithmetic",
        "measured",
    ),
    textual_hdrs = [
        "measured.h",
        "parts.inc",
        "reductions.inc",
        "//crypto/kernels:prime/ifma.cc",
        "//crypto/kernels:prime_back_ends",
    ],
    visibility = ["//bench:__pkg__"],
    deps = [
        "//bench:measure",
        "//crypto/curves/prime:parameters",
        "//crypto/kernels:prelude",
    ],
    alwayslink = True,
)
