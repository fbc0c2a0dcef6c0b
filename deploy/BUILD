filegroup(
    name = "deploy",
    srcs = glob(["**"]),
    visibility = ["//tests:__subpackages__"],
)
