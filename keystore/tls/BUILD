cc_library(
    name = "tls",
    srcs = ["tls_files.cc"],
    hdrs = ["tls_files.h"],
    visibility = [
        "//client:__subpackages__",
        "//server:__subpackages__",
    ],
    deps = [
        "//crypto/base",
        "//crypto/encoding",
        "//keystore",
        "@deps//:absl",
        "@deps//:libssl",
    ],
)
