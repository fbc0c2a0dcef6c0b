cc_library(
    name = "mrt",
    hdrs = [
        "reader.h",
        "writer.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//client:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//bgpsec",
        "//crypto/base",
        "@deps//:absl",
    ],
)
