load("//bazel:unity.bzl", "cc_unity_library")

# Our codec. It knows neither libprotobuf nor the engine, so a small client can use it.
cc_unity_library(
    name = "wire",
    srcs = [
        "reader.cc",
        "writer.cc",
    ],
    hdrs = [
        "format.h",
        "reader.h",
        "writer.h",
    ],
    visibility = [
        "//client:__subpackages__",
        "//plugins:__subpackages__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:text",
        "@deps//:absl",
    ],
)
