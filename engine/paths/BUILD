cc_library(
    name = "paths",
    srcs = [
        "sign.cc",
        "slices.h",
        "validate.cc",
    ],
    hdrs = [
        "sign.h",
        "validate.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//bgpsec",
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "//engine",
        "//keystore",
        "//rpki:key_set",
        "@deps//:absl",
    ],
)
