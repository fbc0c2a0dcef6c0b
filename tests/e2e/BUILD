filegroup(
    name = "harness",
    srcs = ["harness.py"],
    visibility = ["//tests:__subpackages__"],
)
