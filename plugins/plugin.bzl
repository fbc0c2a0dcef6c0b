"""A shared library that other programs load."""

def plugin(name, exports, deps):
    """Links `deps` with OpenSSL and nghttp2 inside, since the host may have older ones.

    Args:
      name: The library's file.
      exports: The only symbols that the host sees.
      deps: Its code.
    """
    native.genrule(
        name = "exports",
        outs = ["exports.lds"],
        cmd = "echo '{ global: %s; local: *; };' > $@" % "; ".join(exports),
    )
    native.cc_binary(
        name = name,
        linkshared = True,
        additional_linker_inputs = ["@static//:archives"],
        linkopts = [
            # The linker looks here first, so it finds the archives for -lssl and the like.
            "-L" + Label("@static//:archives").workspace_root,
            "-Wl,--as-needed",
            "-Wl,--version-script=$(location exports.lds)",
            "-Wl,-z,defs",
            # Handlers for forks and for the end of threads must outlast a dlclose.
            "-Wl,-z,nodelete",
            "-ldl",
            "-lpthread",
        ],
        tags = ["no-sanitizer"],
        visibility = ["//visibility:public"],
        deps = deps + ["exports.lds"],
    )
