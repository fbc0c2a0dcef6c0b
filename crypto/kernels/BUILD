package(default_visibility = [
    "//bench:__subpackages__",
    "//crypto:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "table",
    hdrs = ["table.h"],
    deps = [
        "//crypto/base",
        "//crypto/group:types",
    ],
)

cc_library(
    name = "prelude",
    textual_hdrs = glob(["**/*.inc"]) + [
        "prelude.h",
        "this_curve.h",
    ],
    deps = [
        ":table",
        "//crypto/field",
        "//crypto/group",
    ],
)

# The rules in crypto/curves/curves.bzl compile these once per curve.
[filegroup(
    name = family + "_back_ends",
    srcs = glob(
        [family + "/*.cc"],
        exclude = [
            "*/emulated.cc",
            "*/ifma.cc",
        ],
    ),
) for family in [
    "binary",
    "prime",
]]

exports_files(glob(["**/*.cc"]))
