load("//bazel:grpc.bzl", "cc_grpc_library", "py_grpc_library")

package(default_visibility = [
    "//client:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

API = glob(["pathseal/v1/*.proto"])

cc_grpc_library(
    name = "api",
    srcs = API,
)

py_grpc_library(
    name = "python",
    srcs = API,
)
