package(default_visibility = [
    "//bench:__subpackages__",
    "//engine:__subpackages__",
    "//rpki:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "key_set",
    hdrs = ["key_set.h"],
    deps = [
        "//crypto/base",
        "//crypto/scheme",
        "@deps//:absl",
    ],
)

cc_library(
    name = "rpki",
    hdrs = [
        "router_keys.h",
        "source.h",
    ],
    deps = [
        ":key_set",
        "@deps//:absl",
    ],
)
