exports_files(["router.cc"])

cc_binary(
    name = "router",
    srcs = ["router.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//client"],
)
