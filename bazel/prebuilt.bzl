"""Makes the toolchain's libraries and tools into Bazel targets."""

def _link_flags(ctx, prefix, spec):
    flags = [word for word in spec if word.startswith("-")]
    packages = [word for word in spec if not word.startswith("-")]
    if not packages:
        return flags
    result = ctx.execute(
        [prefix + "/bin/pkg-config", "--libs"] + packages,
        environment = {"PKG_CONFIG_LIBDIR": prefix + "/lib/pkgconfig", "PKG_CONFIG_PATH": ""},
    )
    if result.return_code != 0:
        fail(result.stderr)
    return flags + [result.stdout.strip()]

def _prebuilt_impl(ctx):
    prefix = ctx.getenv("CONDA_PREFIX")
    if not prefix:
        fail("Start Bazel through ./run, for example: ./run exec bazel build //...")
    lines = [
        'package(default_visibility = ["//visibility:public"])',
        "exports_files(%r)" % ctx.attr.tools,
    ]
    for tool in ctx.attr.tools:
        ctx.symlink("%s/bin/%s" % (prefix, tool), tool)

    # The toolchain's clang already searches the headers, so a library is only its link flags.
    for name, spec in ctx.attr.libraries.items():
        lines.append("cc_library(name = %r, linkopts = %r)" % (name, _link_flags(ctx, prefix, spec)))
    ctx.file("BUILD", "\n".join(lines))

prebuilt = repository_rule(
    implementation = _prebuilt_impl,
    attrs = {"libraries": attr.string_list_dict(), "tools": attr.string_list()},
)

def _static_libraries_impl(ctx):
    prefix = ctx.getenv("PATHSEAL_PLUGINS_PREFIX")
    if not prefix:
        fail("Start Bazel through ./run, for example: ./run build")
    ctx.symlink(prefix + "/include/p11-kit-1/p11-kit/pkcs11.h", "include/p11-kit/pkcs11.h")
    archives = ["libnghttp2.a", "libssl.a", "libcrypto.a"]
    for archive in archives:
        ctx.symlink(prefix + "/lib/" + archive, archive)
    ctx.file("BUILD", "\n".join([
        'package(default_visibility = ["//visibility:public"])',
        'cc_library(name = "pkcs11", hdrs = ["include/p11-kit/pkcs11.h"], includes = ["include"])',
        'filegroup(name = "archives", srcs = %r)' % archives,
    ]))

# What toolchain/plugins.yml installs.
static_libraries = repository_rule(implementation = _static_libraries_impl)
