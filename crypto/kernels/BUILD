cc_library(
    name = "table",
    hdrs = ["table.h"],
    visibility = ["//crypto:__subpackages__"],
    deps = ["//crypto/base"],
)
