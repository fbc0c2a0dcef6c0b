#!/usr/bin/env bash
# Runs the module that is named first, from the root of its runfiles.
export PATH=$PATH:/usr/sbin PYTHONPATH=$PWD:$PWD/proto PYTHONDONTWRITEBYTECODE=1 GRPC_VERBOSITY=NONE
exec python -m "$@"
