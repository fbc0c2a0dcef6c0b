# Free of Abseil, so that the kernels compile quickly and run under MemorySanitizer.
cc_library(
    name = "base",
    srcs = [":sources"],
    hdrs = [
        "backend.h",
        "integer.h",
        "pages.h",
        "secret.h",
    ],
    visibility = ["//visibility:public"],
    deps = ["//base:bytes"],
)

filegroup(
    name = "sources",
    srcs = glob(["*.cc"]),
    visibility = ["//tests/constant_time:__pkg__"],
)
