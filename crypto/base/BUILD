# Free of Abseil, so that the kernels compile quickly and run under MemorySanitizer.
cc_library(
    name = "base",
    srcs = [
        "backend.cc",
        "integer.cc",
        "pages.cc",
        "secret.cc",
    ],
    hdrs = [
        "backend.h",
        "bytes.h",
        "integer.h",
        "pages.h",
        "secret.h",
    ],
    visibility = ["//visibility:public"],
)
