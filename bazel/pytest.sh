#!/usr/bin/env bash
# Runs pytest from the root of a test's runfiles.
export PYTHONPATH=$PWD:$PWD/proto PYTHONDONTWRITEBYTECODE=1 GRPC_VERBOSITY=NONE
exec python -m pytest -p no:cacheprovider -ra "$@"
