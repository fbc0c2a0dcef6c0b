"""Turns curves' parameter files into their kernels."""

KERNEL_COPTS = [
    # Vectors are passed only within a file, so their calling convention does not matter.
    "-Wno-psabi",
    # A multiplication in machine words is short of registers.
    "-fomit-frame-pointer",
    # The lanes are explicit. The compiler would add scatters, which the taint test refuses.
    "-fno-vectorize",
]

MSAN_COPTS = [
    "-fsanitize=memory",
    "-fno-sanitize-memory-param-retval",  # Passing a secret to a function is no leak.
    "-U_FORTIFY_SOURCE",
]

# All curves share their sources, and these between them take every path through those: the
# narrowest and the widest, with and without GLV, Koblitz and random. The costly checks stop at them.
SAMPLE_CURVES = {
    "binary": ["sect163r1", "sect233k1"],
    "prime": ["p256", "p521", "secp160k1"],
}
_LINTED_CURVES = ["p256", "sect233k1"]

def parameters_of(name):
    """The struct that the parameter file `name`.h defines."""
    return name.capitalize() + "Parameters"

def curve_defines(package, name):
    """What crypto/kernels/this_curve.h needs."""
    return ["PATHSEAL_CURVE=" + parameters_of(name), 'PATHSEAL_CURVE_HEADER=\\"%s/%s.h\\"' % (package, name)]

def _if_instrumented(curve, needs_ifma, then, otherwise):
    """A sanitizer doubles a kernel's time to compile, and the plain one is in the cache."""
    sets = ["p256"] if curve == "p256" else []
    sets += ["samples" for names in SAMPLE_CURVES.values() if curve in names]
    sets = ["all"] + [each + ("_with_ifma" if needs_ifma else "") for each in sets]
    return select({"//crypto/curves:instrument_" + each: then for each in sets} | {"//conditions:default": otherwise})

def _variant(name, curve, srcs, copts = [], deps = [], needs_ifma = False, **kwargs):
    native.cc_library(
        name = name,
        srcs = srcs,
        copts = KERNEL_COPTS + copts + _if_instrumented(curve, needs_ifma, ["-gline-tables-only", "-U_FORTIFY_SOURCE"], []),
        features = _if_instrumented(curve, needs_ifma, [], ["-asan", "-tsan", "-ubsan"]),
        local_defines = curve_defines(native.package_name(), curve),
        deps = deps + [":parameters", "//crypto/curves:curve", "//crypto/kernels:prelude"],
        **kwargs
    )

def _curve(name, family):
    """Defines CurveOf in the library `name`, and for tests `name`_emulated and `name`_msan.

    Args:
      name: The parameter file, without ".h".
      family: The folder of its kernels.
    """
    kernels = "//crypto/kernels:" + family
    _variant(
        name,
        name,
        srcs = ["//crypto/curves:curve_of.cc", kernels + "_back_ends"],
        deps = [name + "_ifma"],
        tags = [] if name in _LINTED_CURVES else ["no-clang-tidy"],
    )

    # Apart, since a CPU that cannot run it need not instrument it.
    _variant(
        name + "_ifma",
        name,
        srcs = [kernels + "/ifma.cc"],
        needs_ifma = True,
        tags = [] if name in _LINTED_CURVES else ["no-clang-tidy"],
    )
    _variant(
        name + "_emulated",
        name,
        srcs = [kernels + "/emulated.cc"],
        testonly = True,
        tags = ["manual"] + ([] if name in _LINTED_CURVES else ["no-clang-tidy"]),
    )
    _variant(
        name + "_msan",
        name,
        srcs = [kernels + "/ifma.cc"],
        copts = MSAN_COPTS,
        testonly = True,
        tags = ["manual", "no-clang-tidy"],
    )

def curve_family(name, headers, family = None, deps = []):
    """Makes a curve of each parameter file, and gathers them.

    `name` has all their kernels, and `name`_msan their vector kernels for MemorySanitizer.
    Both have list.h, whose tuple of the parameters is called after `name`.

    Args:
      name: Such as "prime".
      headers: The parameter files, which the library "parameters" has alone.
      family: "prime" or "binary"; by default `name`.
      deps: What they include.
    """
    curves = [header.removesuffix(".h") for header in headers]
    native.cc_library(name = "parameters", hdrs = headers, deps = ["//crypto/curves:parameters"] + deps)
    for each in curves:
        _curve(each, family or name)
    lines = ["#pragma once", "#include <tuple>"]
    lines += ['#include "%s/%s"' % (native.package_name(), header) for header in headers]
    lines.append("namespace pathseal::crypto { using %sCurves = std::tuple<%s>; }" % (name.capitalize(), ", ".join([parameters_of(each) for each in curves])))
    native.genrule(name = name + "_list", outs = ["list.h"], cmd = "printf '%%s\\n' '%s' > $@" % "' '".join(lines))
    native.cc_library(name = name, hdrs = ["list.h"], deps = curves + [":parameters"])
    native.cc_library(
        name = name + "_msan",
        testonly = True,
        hdrs = ["list.h"],
        tags = ["manual"],
        deps = [each + "_msan" for each in curves] + [":parameters"],
    )
