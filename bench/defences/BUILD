load("//crypto/curves:curves.bzl", "KERNEL_COPTS", "curve_defines")

cc_library(
    name = "defences",
    srcs = ["defences.cc"],
    copts = KERNEL_COPTS,
    local_defines = curve_defines(
        "bench/defences",
        "defended",
    ),
    textual_hdrs = [
        "defended.h",
        "//crypto/kernels:prime/scalar.cc",
    ],
    visibility = ["//bench:__pkg__"],
    deps = [
        "//bench:measure",
        "//crypto/curves/prime:parameters",
        "//crypto/kernels:prelude",
    ],
    alwayslink = True,
)
