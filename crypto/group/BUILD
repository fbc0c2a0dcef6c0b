cc_library(
    name = "types",
    hdrs = ["types.h"],
    visibility = ["//crypto/kernels:__pkg__"],
    deps = ["//crypto/base"],
)

cc_library(
    name = "group",
    textual_hdrs = glob(["**/*.inc"]),
    visibility = ["//crypto/kernels:__pkg__"],
)
