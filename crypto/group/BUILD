cc_library(
    name = "group",
    textual_hdrs = glob(["**/*.inc"]),
    visibility = ["//crypto/kernels:__pkg__"],
)
