load("//crypto/curves:prime_curve.bzl", "prime_curve")

prime_curve(
    name = "p384",
    testonly = True,
    parameters = "P384Parameters",
    tags = ["no-clang-tidy"],  # The same sources as P-256's.
)

cc_library(
    name = "subjects",
    testonly = True,
    srcs = ["subjects.cc"],
    hdrs = ["subjects.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":p384_emulated",
        "//crypto/curves:p256_emulated",
    ],
)
