cc_library(
    name = "precompute",
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//engine:__subpackages__",
        "//server:__subpackages__",
    ],
    deps = [
        "//crypto/base",
        "//crypto/curves",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)
