load(":prime_curve.bzl", "prime_curve")

package(default_visibility = ["//visibility:public"])

exports_files(["curve_of.cc"])

cc_library(
    name = "curve",
    hdrs = ["curve.h"],
    deps = ["//crypto/kernels:table"],
)

cc_library(
    name = "curves",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
    implementation_deps = [":p256"],
    deps = [
        ":curve",
        "@deps//:absl",
    ],
)

prime_curve(
    name = "p256",
    inline_multiply = True,
    parameters = "P256Parameters",
)
