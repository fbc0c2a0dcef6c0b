"""Compiles a library's files as one unit."""

def unit_of(name, srcs):
    """Makes a file that includes all of `srcs`, and returns its name."""
    lines = ['#include "%s/%s"  // NOLINT(bugprone-suspicious-include)' % (native.package_name(), src) for src in srcs]
    native.genrule(
        name = name + "_unit",
        outs = [name + ".unity.cc"],
        cmd = "printf '%%s\\n' '%s' > $@" % "' '".join(lines),
    )
    return name + ".unity.cc"

def cc_unity_library(name, srcs, **kwargs):
    """A cc_library that parses its headers once, where Abseil or protobuf would cost each file seconds.

    The files share their anonymous namespace, so private names must differ.

    Args:
      name: The library's name.
      srcs: The .cc files.
      **kwargs: As for cc_library.
    """
    native.cc_library(name = name, srcs = [unit_of(name, srcs)], textual_hdrs = srcs, **kwargs)

def cc_unity_test(name, srcs, deps, hdrs = [], **kwargs):
    """A cc_test whose .cc files are compiled in that way."""
    cc_unity_library(name + ".cases", srcs, hdrs = hdrs, deps = deps, testonly = True, alwayslink = True)
    native.cc_test(name = name, deps = [name + ".cases"], **kwargs)
