"""Runs clang-tidy on each C++ source as a build action, so that results are cached."""

load(":precompiled_header.bzl", "flags_for")

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or "no-clang-tidy" in ctx.rule.attr.tags:
        return []
    hidden = [dep[CcInfo].compilation_context for dep in getattr(ctx.rule.attr, "implementation_deps", [])]
    context = cc_common.merge_compilation_contexts(compilation_contexts = [target[CcInfo].compilation_context] + hidden)
    flags = ["-std=c++20", "-DNDEBUG", "-Wno-psabi"]
    flags += ["-D" + define.replace("\\", "") for define in context.defines.to_list() + getattr(ctx.rule.attr, "local_defines", [])]
    flags += ["-iquote" + folder for folder in context.quote_includes.to_list()]
    flags += ["-isystem" + folder for folder in context.system_includes.to_list()]

    precompiled = getattr(ctx.rule.files, "additional_compiler_inputs", [])
    for header in precompiled:
        flags += flags_for(header.path)

    stamps = []
    for source in getattr(ctx.rule.files, "srcs", []):
        if source.extension != "cc" or not (source.is_source or source.basename.endswith(".unity.cc")):
            continue
        stamp = ctx.actions.declare_file("%s.tidy/%s" % (ctx.label.name, source.path))
        ctx.actions.run_shell(
            command = 'stamp=$1; shift; "$@" && touch "$stamp"',
            arguments = [stamp.path, "clang-tidy", "--quiet", "--config-file", ctx.file._config.path, source.path, "--"] + flags,
            inputs = depset([source, ctx.file._config] + precompiled, transitive = [context.headers]),
            outputs = [stamp],
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.path,
            use_default_shell_env = True,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = stamps)]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {"_config": attr.label(default = "//:.clang-tidy", allow_single_file = True)},
)
