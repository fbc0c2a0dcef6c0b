#!/usr/bin/env bash
# Runs pytest from the root of a test's runfiles.
export PATH=$PATH:/usr/sbin${PATHSEAL_TEST_PATH:+:$PATHSEAL_TEST_PATH}
export PYTHONPATH=$PWD:$PWD/client/python:$PWD/proto PYTHONDONTWRITEBYTECODE=1 GRPC_VERBOSITY=NONE
exec python -m pytest -p no:cacheprovider -p bazel.pytest_shards -ra "$@"
