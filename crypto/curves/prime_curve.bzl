"""Turns a curve's parameter file into its kernels."""

KERNEL_COPTS = [
    # Vectors are passed only within a file, so their calling convention does not matter.
    "-Wno-psabi",
    # A multiplication in machine words is short of registers.
    "-fomit-frame-pointer",
]

def curve_defines(header, parameters, inline_multiply):
    """What crypto/kernels/this_curve.h needs."""
    return ["PATHSEAL_CURVE=" + parameters, 'PATHSEAL_CURVE_HEADER=\\"%s\\"' % header] + (["PATHSEAL_INLINE_MULTIPLY"] if inline_multiply else [])

def prime_curve(name, parameters, inline_multiply = False, **kwargs):
    """Defines CurveOf<parameters> in `name`, and EmulatedKernels in `name`_emulated.

    Args:
      name: The parameter file, without ".h".
      parameters: The struct that it defines.
      inline_multiply: See crypto/kernels/ifma.cc.
      **kwargs: For the library `name`.
    """
    common = dict(
        copts = KERNEL_COPTS,
        local_defines = curve_defines("%s/%s.h" % (native.package_name(), name), parameters, inline_multiply),
    )
    native.cc_library(
        name = name + "_parameters",
        hdrs = [name + ".h"],
        deps = ["//crypto/base"],
    )
    native.cc_library(
        name = name,
        srcs = [
            "//crypto/curves:curve_of.cc",
            "//crypto/kernels:back_ends",
        ],
        deps = [
            name + "_parameters",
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
