load("//crypto/curves:curves.bzl", "SAMPLE_CURVES")

cc_library(
    name = "subjects",
    testonly = True,
    srcs = ["subjects.cc"],
    hdrs = ["subjects.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//crypto/curves/prime"] + ["//crypto/curves/prime:%s_emulated" % name for name in SAMPLE_CURVES],
)
