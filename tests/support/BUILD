load("//crypto/curves:curves.bzl", "SAMPLE_CURVES")

cc_library(
    name = "subjects",
    testonly = True,
    srcs = ["subjects.cc"],
    hdrs = ["subjects.h"],
    local_defines = select({
        "//crypto/curves:instrument_samples": ["ONLY_SAMPLES_INSTRUMENTED=true"],
        "//conditions:default": ["ONLY_SAMPLES_INSTRUMENTED=false"],
    }),
    visibility = ["//tests:__subpackages__"],
    deps = ["//crypto/curves/" + family for family in SAMPLE_CURVES] + [
        "//crypto/curves/%s:%s_emulated" % (family, name)
        for family, names in SAMPLE_CURVES.items()
        for name in names
    ],
)
