#!/usr/bin/env bash
# Runs the module that is named first, from the root of its runfiles.
export PATH=$PATH:/usr/sbin PYTHONPATH=$PWD:$PWD/client/python:$PWD/proto
export PYTHONDONTWRITEBYTECODE=1 GRPC_VERBOSITY=NONE
exec python -m "$@"
