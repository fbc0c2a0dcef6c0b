cc_binary(
    name = "pkcs11",
    srcs = ["pkcs11.cc"],
    linkopts = [
        "-ldl",
        "-lpthread",
    ],
    deps = ["@static//:pkcs11"],
)
