load("//bazel:unity.bzl", "cc_unity_library")

cc_library(
    name = "address",
    srcs = ["address.cc"],
    hdrs = ["address.h"],
    visibility = ["//visibility:public"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "version",
    hdrs = ["version.h"],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "completion",
    hdrs = ["completion.h"],
    visibility = ["//server:__pkg__"],
    deps = ["@deps//:cli11"],
)

cc_unity_library(
    name = "client",
    srcs = [
        "batcher.cc",
        "channels.cc",
        "client.cc",
        "environment.cc",
    ],
    hdrs = [
        "batcher.h",
        "channels.h",
        "client.h",
        "environment.h",
        "grpc_stream.h",
        "spread_stream.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":address",
        "//base",
        "//proto:api",
        "//proto:health",
        "@deps//:absl",
        "@deps//:grpc",
    ],
)

cc_binary(
    name = "pathseal",
    srcs = [
        "help.h",
        "main.cc",
        "options.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":completion",
        ":version",
        "//bgpsec",
        "//client/cli",
        "//client/demo",
        "//client/io",
        "@deps//:absl",
        "@deps//:cli11",
        "@deps//:openssl",
    ],
)

cc_test(
    name = "client_test",
    srcs = ["client_test.cc"],
    data = ["//server:pathseald"],
    deps = [
        ":client",
        "//client/demo",
        "@deps//:gtest",
    ],
)
