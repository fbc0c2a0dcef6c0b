load("//crypto/curves:curves.bzl", "KERNEL_COPTS", "curve_defines", "parameters_of")

CURVES = [
    "sect233r1",
    "sect409r1",
    "curve2251",
    "sect233k1",
    "sect409k1",
]

# The kernels export whole operations only, so this compiles them again.
[cc_library(
    name = curve,
    srcs = ["methods.cc"],
    copts = KERNEL_COPTS,
    local_defines = curve_defines(
        "bench/taverne",
        "timed",
    ) + ["PATHSEAL_TIMED=" + parameters_of(curve)],
    tags = [] if curve == CURVES[0] else ["no-clang-tidy"],
    textual_hdrs = [
        "second_core.h",
        "timed.h",
        "//crypto/kernels:binary/scalar.cc",
    ],
    deps = [
        "//bench:measure",
        "//crypto/curves/binary",
        "//crypto/kernels:prelude",
    ],
    alwayslink = True,
) for curve in CURVES]

cc_library(
    name = "taverne",
    visibility = ["//bench:__pkg__"],
    deps = CURVES,
)
