"""Parses the libraries' headers once. They would cost each file four seconds, and more with gRPC."""

def _precompiled_header_impl(ctx):
    toolchain = ctx.attr._toolchain[cc_common.CcToolchainInfo]
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features)
    flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts
    if "asan" in ctx.features or "tsan" in ctx.features:
        # Macros act on these headers here, and not in the files that use them. Fortified calls
        # would bypass the sanitizer.
        flags = flags + ["-U_FORTIFY_SOURCE", "-D_GLIBCXX_ASSERTIONS"]
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        user_compile_flags = flags,
        use_pic = True,
    )
    command = cc_common.get_memory_inefficient_command_line(feature_configuration = features, action_name = "c++-compile", variables = variables)
    output = ctx.actions.declare_file(ctx.label.name + ".pch")

    # From standard input, since a file would be recorded under the path of its sandbox.
    ctx.actions.run_shell(
        command = "printf '#include <%%s>\\n' %s | \"$@\"" % " ".join(ctx.attr.headers),
        arguments = [toolchain.compiler_executable] + command + ["-fpch-instantiate-templates", "-c", "-xc++-header", "-", "-o", output.path],
        outputs = [output],
        progress_message = "Precompiling %{label}",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([output]))]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {
        "headers": attr.string_list(),
        "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
)

def flags_for(path):
    """Bazel knows when a header is stale. Clang's own check goes by dates, which a cache does not keep."""
    return ["-Xclang", "-fno-validate-pch", "-include-pch", path]

def using(header, copts = []):
    """The attributes of a cc_library that starts from a precompiled header."""
    return {"additional_compiler_inputs": [header], "copts": copts + flags_for("$(location %s)" % header)}
