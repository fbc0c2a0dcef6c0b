# Plumbing that every package may use. It includes nothing else of ours.
package(default_visibility = ["//visibility:public"])

# Apart, and free of Abseil, since the kernels include it.
cc_library(
    name = "bytes",
    hdrs = ["bytes.h"],
)

cc_library(
    name = "base",
    hdrs = [
        "descriptor.h",
        "status.h",
    ],
    deps = [
        ":bytes",
        "@deps//:absl",
    ],
)
