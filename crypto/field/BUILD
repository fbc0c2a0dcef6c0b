cc_library(
    name = "field",
    srcs = ["inverse.cc"],
    hdrs = [
        "binary/carryless.h",
        "constants.h",
        "inverse.h",
    ],
    textual_hdrs = glob(["**/*.inc"]),
    visibility = [
        "//bench:__subpackages__",
        "//crypto/kernels:__pkg__",
        "//crypto/scheme:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//crypto/base"],
)

exports_files(["inverse.cc"])
