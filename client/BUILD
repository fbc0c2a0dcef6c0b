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
    name = "client",
    srcs = [
        "client.cc",
        "grpc_stream.h",
    ],
    hdrs = ["client.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":address",
        "//proto:api",
        "//proto:health",
        "@deps//:absl",
        "@deps//:grpc",
    ],
)

cc_binary(
    name = "pathseal",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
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
