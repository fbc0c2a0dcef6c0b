#!/usr/bin/env bash
# `./run lint [--fix] [TARGET...]`. Targets narrow clang-tidy, the one slow linter.
set -euo pipefail

# Runs the command after `--` on the project's files that match the patterns before it.
on_files() {
  local patterns=() file
  while [[ $1 != -- ]]; do patterns+=("$1") && shift; done
  shift
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" |
    while IFS= read -r -d '' file; do [[ ! -f $file ]] || printf '%s\0' "$file"; done |
    xargs -0 --no-run-if-empty "$@"
}

# The client is checked as a copy, beside the stubs that its build generates.
check_types() (
  copy=$(mktemp -d)
  trap 'rm -r "$copy"' EXIT
  cp -r client/python/pathseal "$copy"
  protoc --proto_path=proto --pyi_out="$copy" --grpc_out="$copy" \
    --plugin=protoc-gen-grpc="$(command -v grpc_python_plugin)" proto/pathseal/v1/*.proto
  touch "$copy/pathseal/v1/__init__.py"
  on_files '*.py' ':!:tests/' ':!:client/python/pathseal/' -- mypy --no-error-summary "$copy/pathseal"
)

cxx=('*.cc' '*.h' '*.inc')
starlark=('*BUILD' '*.bzl' WORKSPACE)
# The rules stay Bazel's built-in ones, since the build downloads nothing.
warnings=--warnings=-native-cc-binary,-native-cc-library,-native-cc-test,-native-cc-common,-native-cc-info,-native-cc-toolchain,-native-cc-toolchain-suite,-native-py,-native-sh-test,-native-sh-binary

if [[ ${1:-} == --fix ]]; then
  on_files "${cxx[@]}" -- clang-format -i
  on_files "${starlark[@]}" -- buildifier --lint=fix "$warnings"
  buf format --write proto
  on_files '*.py' -- ruff check --quiet --fix-only
  on_files '*.py' -- ruff format --quiet
  exit
fi

on_files "${cxx[@]}" -- clang-format --dry-run --Werror
on_files "${starlark[@]}" -- buildifier --mode=check --lint=warn "$warnings"
buf format --diff --exit-code proto
buf lint proto
buf breaking proto --against proto/released.binpb
on_files '*.sh' '*.bash' run .ci/run 'deploy/debian/p*' -- shellcheck --external-sources
on_files '*.py' -- ruff check --quiet
on_files '*.py' -- ruff format --quiet --diff
check_types
(($# > 0)) || set -- //... //tests/constant_time:msan_probe
bazel build --aspects=//bazel:clang_tidy.bzl%clang_tidy --output_groups=clang_tidy --keep_going "$@"
