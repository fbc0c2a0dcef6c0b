#!/usr/bin/env bash
# Usage: fuzz.sh FUZZER FOLDER SECONDS [TARGET...]. FOLDER keeps the corpora and what is found.
set -euo pipefail

fuzzer=$1 folder=${2/#@/${TEST_TMPDIR:-}} seconds=$3
shift 3
export ASAN_OPTIONS=allow_user_poisoning=0 # See .bazelrc.
(($# > 0)) || mapfile -t targets < <("$fuzzer")
for target in "$@" "${targets[@]}"; do
  mkdir -p "$folder/$target"
  if ! "$fuzzer" "--target=$target" "$folder/$target" -max_total_time="$seconds" -timeout=60 -close_fd_mask=2 \
    -artifact_prefix="$folder/$target-" >"$folder/$target.log" 2>&1; then
    tail -n 60 "$folder/$target.log"
    exit 1
  fi
  echo "$target: $(grep '^Done' "$folder/$target.log")"
done
[[ -n ${target:-} ]]
