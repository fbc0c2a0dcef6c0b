cc_library(
    name = "encoding",
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)
