"""Compiles a library's files as one unit."""

load(":precompiled_header.bzl", "using")

def unit_of(name, srcs):
    """Makes a file that includes all of `srcs`, and returns its name."""
    lines = ['#include "%s/%s"  // NOLINT(bugprone-suspicious-include)' % (native.package_name(), src) for src in srcs]
    native.genrule(
        name = name + "_unit",
        outs = [name + ".unity.cc"],
        cmd = "printf '%%s\\n' '%s' > $@" % "' '".join(lines),
    )
    return name + ".unity.cc"

def cc_unity_library(name, srcs, precompiled = "//bazel:absl", **kwargs):
    """A cc_library that is one unit, and starts from a precompiled header.

    The files share their anonymous namespace, so private names must differ.

    Args:
      name: The library's name.
      srcs: The .cc files.
      precompiled: "//bazel:grpc" for a library that includes gRPC.
      **kwargs: As for cc_library.
    """
    native.cc_library(name = name, srcs = [unit_of(name, srcs)], textual_hdrs = srcs, **(using(precompiled) | kwargs))

def cc_unity_test(name, srcs, deps, hdrs = [], precompiled = "//bazel:absl", **kwargs):
    """A cc_test whose .cc files are compiled in that way."""
    cc_unity_library(name + ".cases", srcs, precompiled, hdrs = hdrs, deps = deps, testonly = True, alwayslink = True)
    native.cc_test(name = name, deps = [name + ".cases"], **kwargs)
