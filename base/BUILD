load("//bazel:unity.bzl", "cc_unity_library", "cc_unity_test")

# Plumbing that every package may use. It includes nothing else of ours.
package(default_visibility = ["//visibility:public"])

# Apart, and free of Abseil, since the kernels include them.
cc_library(
    name = "bytes",
    hdrs = [
        "bytes.h",
        "wiping.h",
    ],
)

cc_library(
    name = "base",
    hdrs = [
        "byte_reader.h",
        "descriptor.h",
        "limits.h",
        "status.h",
        "version.h",
    ],
    deps = [
        ":bytes",
        "@deps//:absl",
    ],
)

cc_library(
    name = "quota",
    hdrs = ["quota.h"],
)

# The C++ client library takes these, so they need only Abseil, which comes with gRPC.
cc_unity_library(
    name = "addresses",
    srcs = [
        "address.cc",
        "state_folder.cc",
    ],
    hdrs = [
        "address.h",
        "state_folder.h",
    ],
    deps = [
        ":base",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "text",
    srcs = [
        "csv.cc",
        "digits.cc",
        "escape.cc",
        "unicode.cc",
    ],
    hdrs = [
        "csv.h",
        "digits.h",
        "escape.h",
        "unicode.h",
    ],
    deps = [
        ":base",
        "@deps//:absl",
        "@deps//:simdutf",
    ],
)

cc_unity_library(
    name = "files",
    srcs = [
        "files.cc",
        "watch.cc",
    ],
    hdrs = [
        "files.h",
        "watch.h",
    ],
    deps = [
        ":base",
        ":text",
        "@deps//:absl",
    ],
)

cc_unity_library(
    name = "json",
    srcs = ["json_object.cc"],
    hdrs = ["json_object.h"],
    deps = [
        ":base",
        ":text",
        "@deps//:absl",
        "@deps//:simdjson",
    ],
)

cc_unity_library(
    name = "metrics_page",
    srcs = ["metrics_page.cc"],
    hdrs = ["metrics_page.h"],
    deps = [
        ":text",
        "@deps//:absl",
        "@deps//:prometheus",
    ],
)

cc_library(
    name = "command_line",
    hdrs = ["command_line.h"],
    deps = [
        "@deps//:absl",
        "@deps//:cli11",
    ],
)

cc_unity_test(
    name = "base_test",
    size = "small",
    srcs = [
        "base_test.cc",
        "watch_test.cc",
    ],
    deps = [
        ":addresses",
        ":files",
        ":text",
        "@deps//:gtest",
        "@deps//:simdjson",
    ],
)

# All that client/CMakeLists.txt may take from here.
filegroup(
    name = "client_sources",
    srcs = glob([
        "address.*",
        "state_folder.*",
    ]) + [
        "descriptor.h",
        "limits.h",
        "status.h",
    ],
)
