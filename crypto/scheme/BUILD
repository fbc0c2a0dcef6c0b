cc_library(
    name = "scheme",
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//crypto/base",
        "//crypto/curves",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
