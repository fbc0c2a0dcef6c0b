"""Turns a curve's parameter file into its kernels."""

def prime_curve(name, parameters, **kwargs):
    """Defines CurveOf<parameters> in `name`, and EmulatedKernels in `name`_emulated.

    Args:
      name: The parameter file, without ".h".
      parameters: The struct that it defines.
      **kwargs: For the first of the two libraries.
    """
    common = dict(
        # Vectors are passed only within a file, so their calling convention does not matter.
        copts = ["-Wno-psabi"],
        local_defines = [
            "PATHSEAL_CURVE=" + parameters,
            "PATHSEAL_CURVE_HEADER=%s/%s.h" % (native.package_name(), name),
        ],
    )
    native.cc_library(
        name = name,
        srcs = [
            "//crypto/curves:curve_of.cc",
            "//crypto/kernels:back_ends",
        ],
        hdrs = [name + ".h"],
        deps = [
            "//crypto/curves:curve",
            "//crypto/kernels:prelude",
        ],
        **(common | kwargs)
    )
    native.cc_library(
        name = name + "_emulated",
        testonly = True,
        srcs = ["//crypto/kernels:emulated.cc"],
        visibility = ["//tests:__subpackages__"],
        deps = [
            name,
            "//crypto/kernels:prelude",
        ],
        **common
    )
