"""Stands in for bazel_skylib: Bazel's Java toolchains load this name and never build it."""

def bzl_library(name, **_kwargs):
    native.filegroup(name = name)
