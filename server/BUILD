load("//bazel:unity.bzl", "cc_unity_library")

cc_binary(
    name = "pathseald",
    srcs = [
        "main.cc",
        "settings.cc",
        "settings.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":flags",
        ":host",
        ":transport",
        "//client:address",
        "//client:version",
        "//crypto/encoding",
        "//engine",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        "//client:completion",
        "//client:version",
        "//crypto/base",
        "@deps//:absl",
        "@deps//:cli11",
    ],
)

cc_unity_library(
    name = "host",
    srcs = [
        "cpus.cc",
        "sockets.cc",
        "tcp_address.cc",
    ],
    hdrs = [
        "cpus.h",
        "sockets.h",
        "tcp_address.h",
    ],
    deps = [
        "//base",
        "//keystore",
        "@deps//:absl",
    ],
)

cc_test(
    name = "host_test",
    size = "small",
    srcs = ["host_test.cc"],
    deps = [
        ":host",
        "@deps//:gtest",
    ],
)

cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    deps = [
        "//client:version",
        "//crypto/curves",
        "//engine",
        "//engine/paths",
        "//rpki",
        "//server/access",
        "//server/wire",
        "@deps//:absl",
        "@deps//:prometheus",
    ],
)

cc_unity_library(
    name = "handlers",
    srcs = [
        "bgpsec_handlers.cc",
        "crypto_handlers.cc",
        "key_handlers.cc",
        "methods.cc",
    ],
    hdrs = [
        "handlers.h",
        "methods.h",
    ],
    deps = [
        ":metrics",
        "//client:version",
        "//crypto/curves",
        "//crypto/encoding",
        "//engine",
        "//engine/paths",
        "//keystore",
        "//rpki",
        "//server/access",
        "//server/wire",
        "@deps//:absl",
    ],
)

# The transport's concurrent parts, apart from gRPC so that ThreadSanitizer can check them.
cc_unity_library(
    name = "scheduling",
    srcs = [
        "open_calls.cc",
        "scheduler.cc",
    ],
    hdrs = [
        "open_calls.h",
        "scheduler.h",
    ],
)

cc_test(
    name = "scheduling_test",
    size = "small",
    srcs = ["scheduling_test.cc"],
    tags = ["tsan"],
    deps = [
        ":scheduling",
        "@deps//:gtest",
    ],
)

cc_unity_library(
    name = "transport",
    srcs = [
        "calls.cc",
        "rpc.cc",
        "rpc_server.cc",
        "services.cc",
        "tls_credentials.cc",
        "weigh.cc",
    ],
    hdrs = [
        "calls.h",
        "rpc.h",
        "rpc_server.h",
        "services.h",
        "tls_credentials.h",
        "weigh.h",
    ],
    deps = [
        ":handlers",
        ":scheduling",
        "//proto:api",
        "//proto:health",
        "@deps//:absl",
        "@deps//:grpc",
        "@deps//:grpc_reflection",
        "@deps//:libssl",
    ],
)
