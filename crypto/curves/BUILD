cc_library(
    name = "curves",
    hdrs = [
        "curve.h",
        "registry.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//crypto/kernels:table",
        "@deps//:absl",
    ],
)
