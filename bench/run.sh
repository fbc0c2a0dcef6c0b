#!/usr/bin/env bash
# `./run bench [FLAGS]`, with Google Benchmark's flags. Close other programs first.
set -euo pipefail

bazel build //bench //bench:tasks
mkdir -p dist
# Repetitions are many, short and shuffled, so that a noisy minute falls on Pathseal and its peers alike.
bazel-bin/bench/bench --benchmark_min_time=0.02s --benchmark_repetitions=25 \
  --benchmark_enable_random_interleaving --benchmark_display_aggregates_only \
  --benchmark_out=dist/bench.json "$@" >&2
python -m bench.report dist/bench.json docs
[[ " $* " == *" --benchmark_filter="* && " $* " != *callers* ]] || bazel run //bench:tasks
