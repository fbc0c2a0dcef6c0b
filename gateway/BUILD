load("//bazel:unity.bzl", "cc_unity_library")

# Apart, since it alone includes gRPC.
cc_unity_library(
    name = "server_calls",
    srcs = ["server_calls.cc"],
    hdrs = ["server_calls.h"],
    precompiled = "//bazel:grpc",
    deps = [
        "//base",
        "//base:text",
        "//bgpsec",
        "//client",
        "//client:checked_tls",
        "//gateway/config",
        "//gateway/routes",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "main",
    srcs = [
        "main.cc",
        "metrics.cc",
        "run.cc",
    ],
    hdrs = [
        "metrics.h",
        "run.h",
    ],
    deps = [
        ":server_calls",
        "//base",
        "//base:addresses",
        "//base:command_line",
        "//base:metrics_page",
        "//gateway/config",
        "//gateway/net",
        "//gateway/routes",
        "@deps//:absl",
        "@deps//:asio",
        "@deps//:openssl",
    ],
)

cc_binary(
    name = "pathseal-gateway",
    visibility = ["//visibility:public"],
    deps = [
        ":main",
        "//crypto/curves:only_p256",
    ],
)
