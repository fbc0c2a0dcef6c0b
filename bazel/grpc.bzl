"""Generates code from .proto files, whose imports are relative to the calling package."""

load(":precompiled_header.bzl", "using")
load(":unity.bzl", "unit_of")

def _generate(name, srcs, language, plugin, suffixes):
    outs = [src.removesuffix(".proto") + suffix for src in srcs for suffix in suffixes]
    native.genrule(
        name = name,
        srcs = srcs,
        outs = outs,
        tools = ["@deps//:protoc", plugin],
        cmd = " ".join([
            "$(execpath @deps//:protoc) -I" + native.package_name(),
            "--plugin=protoc-gen-grpc=$(execpath %s)" % plugin,
            "--%s_out=$(RULEDIR) --grpc_out=$(RULEDIR)" % language,
        ] + srcs),
    )
    return outs

def cc_grpc_library(name, srcs):
    """C++ messages and stubs.

    Args:
      name: The library's name.
      srcs: The .proto files, with all that they import.
    """
    outs = _generate(name + "_codegen", srcs, "cpp", "@deps//:grpc_cpp_plugin", [".pb.cc", ".pb.h", ".grpc.pb.cc", ".grpc.pb.h"])
    stubs = [out for out in outs if out.endswith(".grpc.pb.cc")]
    native.cc_library(
        name = name,
        srcs = [out for out in outs if out.endswith(".cc") and out not in stubs] + [unit_of(name + ".stubs", stubs)],
        hdrs = [out for out in outs if out.endswith(".h")],
        textual_hdrs = stubs,
        alwayslink = True,  # The server finds descriptors by name, for itself and for reflection.
        includes = ["."],
        tags = ["no-clang-tidy"],
        deps = ["@deps//:grpc"],
        **using("//bazel:grpc", copts = ["-w"])
    )

def py_grpc_library(name, srcs):
    """Python messages and stubs, as files under this package's output folder."""
    _generate(name, srcs, "python", "@deps//:grpc_python_plugin", ["_pb2.py", "_pb2_grpc.py"])
