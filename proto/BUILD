load("//bazel:grpc.bzl", "cc_grpc_library", "py_grpc_library")

package(default_visibility = [
    "//bench:__pkg__",
    "//client:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

API = glob(["pathseal/v1/*.proto"])

# Not in a folder named grpc, which Python would confuse with the library.
HEALTH = ["grpc_health/v1/health.proto"]

cc_grpc_library(
    name = "api",
    srcs = API,
)

cc_grpc_library(
    name = "health",
    srcs = HEALTH,
)

py_grpc_library(
    name = "python",
    srcs = API + HEALTH,
)

filegroup(
    name = "sources",
    srcs = API + HEALTH + ["retries.h"],
)

cc_library(
    name = "retries",
    hdrs = ["retries.h"],
    visibility = ["//visibility:public"],
)
