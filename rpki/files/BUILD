load("//bazel:unity.bzl", "cc_unity_library")

cc_unity_library(
    name = "files",
    srcs = [
        "certificate.cc",
        "csv.cc",
        "entry.cc",
        "entry.h",
        "json.cc",
        "json_object.cc",
        "key_files.cc",
        "load.cc",
        "watch.cc",
    ],
    hdrs = [
        "certificate.h",
        "csv.h",
        "json.h",
        "json_object.h",
        "key_files.h",
        "load.h",
        "slurm.h",
        "watch.h",
    ],
    visibility = [
        "//rpki:__subpackages__",
        "//server/access:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//bgpsec",
        "//crypto/base",
        "//crypto/encoding",
        "//crypto/scheme",
        "//rpki:key_list",
        "@deps//:absl",
        "@deps//:openssl",
        "@deps//:simdjson",
    ],
)
