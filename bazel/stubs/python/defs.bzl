"""Stands in for rules_python: Bazel's JDK tools load these names and never build them."""

py_binary = native.py_binary
py_test = native.py_test
