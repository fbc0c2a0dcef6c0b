STUBS = [
    "pathseal/v1/%s_pb2%s.py" % (file, kind)
    for file in [
        "bgpsec",
        "common",
        "crypto",
        "keys",
    ]
    for kind in [
        "",
        "_grpc",
    ]
]

# What setup.py generates, for the tests.
genrule(
    name = "stubs",
    srcs = ["//proto:" + stub for stub in STUBS],
    outs = STUBS,
    cmd = "cp $(SRCS) $(RULEDIR)/pathseal/v1",
)

filegroup(
    name = "python",
    srcs = glob(["pathseal/*.py"]) + STUBS + ["pyproject.toml"],
    visibility = [
        "//bench:__pkg__",
        "//tests:__subpackages__",
    ],
)
