"""Compiles a library's files as one unit."""

def cc_unity_library(name, srcs, **kwargs):
    """A cc_library that parses its headers once, where Abseil or protobuf would cost each file seconds.

    The files share their anonymous namespace, so private names must differ.

    Args:
      name: The library's name.
      srcs: The .cc files.
      **kwargs: As for cc_library.
    """
    lines = ['#include "%s/%s"  // NOLINT(bugprone-suspicious-include)' % (native.package_name(), src) for src in srcs]
    native.genrule(
        name = name + "_unit",
        outs = [name + ".unity.cc"],
        cmd = "printf '%%s\\n' '%s' > $@" % "' '".join(lines),
    )
    native.cc_library(name = name, srcs = [name + ".unity.cc"], textual_hdrs = srcs, **kwargs)
