#!/usr/bin/env bash
# Runs from the root of its runfiles.
export PYTHONPATH=$PWD:$PWD/proto PYTHONDONTWRITEBYTECODE=1 GRPC_VERBOSITY=NONE
exec python -m tests.soak.soak "$@"
