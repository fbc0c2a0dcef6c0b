cc_library(
    name = "bgpsec",
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench:__subpackages__",
        "//bgpsec:__subpackages__",
        "//client:__subpackages__",
        "//engine:__subpackages__",
        "//rpki:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//crypto/base",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)
