load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

# The part of the library that needs no gRPC.
cc_unity_library(
    name = "environment",
    srcs = ["environment.cc"],
    hdrs = ["environment.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//base:addresses",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "client",
    srcs = [
        "async_client.cc",
        "batcher.cc",
        "channels.cc",
        "client.cc",
        "tries.cc",
    ],
    hdrs = [
        "async_client.h",
        "batch.h",
        "batcher.h",
        "channels.h",
        "client.h",
        "connection.h",
        "grpc_stream.h",
        "lone_call.h",
        "merger.h",
        "resuming_stream.h",
        "spread_stream.h",
        "tries.h",
    ],
    precompiled = "//bazel:grpc",
    visibility = ["//visibility:public"],
    deps = [
        ":environment",
        "//base",
        "//base:addresses",
        "//proto:api",
        "//proto:health",
        "//proto:retries",
        "@deps//:absl",
        "@deps//:grpc",
    ],
)

# For our own programs. It needs OpenSSL, so it is no part of the library.
cc_unity_library(
    name = "checked_tls",
    srcs = ["checked_tls.cc"],
    hdrs = ["checked_tls.h"],
    precompiled = "//bazel:grpc",
    visibility = [
        "//client/cli:__pkg__",
        "//gateway:__subpackages__",
    ],
    deps = [
        ":client",
        "//base",
        "//keystore/tls",
    ],
)

# All of `pathseal` but its list of curves.
cc_unity_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = ["//client/cli/demo:__pkg__"],
    deps = [
        "//base",
        "//base:command_line",
        "//bgpsec",
        "//client/cli",
        "//client/cli/demo",
        "//client/cli/io",
        "@deps//:absl",
        "@deps//:openssl",
    ],
)

cc_binary(
    name = "pathseal",
    visibility = ["//visibility:public"],
    deps = [
        ":main",
        "//crypto/curves:all_curves",
    ],
)

cc_unity_test(
    name = "client_test",
    srcs = [
        "client_test.cc",
        "merger_test.cc",
    ],
    hdrs = ["server_fixture.h"],
    data = ["//server:pathseald"],
    precompiled = "//bazel:grpc",
    deps = [
        ":client",
        "//client/cli/demo",
        "//crypto/curves:only_p256",
        "@deps//:gtest",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["CMakeLists.txt"],
    visibility = ["//tests/clients:__pkg__"],
)
