cc_library(
    name = "scheme",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//crypto/base",
        "//crypto/curves",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
