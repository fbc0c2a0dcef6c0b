load("//bazel:unity.bzl", "cc_unity_library")

# All of pathseald but its list of curves.
cc_unity_library(
    name = "main",
    srcs = [
        "check.cc",
        "convert.cc",
        "main.cc",
        "process.cc",
        "reload.cc",
        "serve.cc",
    ],
    hdrs = [
        "check.h",
        "convert.h",
        "process.h",
        "reload.h",
        "serve.h",
    ],
    visibility = ["//client/cli/demo:__pkg__"],
    deps = [
        "//base",
        "//base:addresses",
        "//base:files",
        "//engine",
        "//server/access",
        "//server/config",
        "//server/config:flags",
        "//server/handlers",
        "//server/listeners",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

cc_binary(
    name = "pathseald",
    visibility = ["//visibility:public"],
    deps = [
        ":main",
        "//crypto/curves:all_curves",
    ],
)
