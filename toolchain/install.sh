#!/usr/bin/env bash
# `toolchain/install.sh NAME FILE` installs the conda-forge packages that FILE lists, without root,
# and prints their folder. That is in the user's cache under the list's hash, so checkouts share it.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/pathseal
prefix=$cache/$1-$(sha256sum <"$2" | cut -c1-12)

mkdir -p "$cache"
exec 9>"$cache/$1.lock"
flock 9
if [[ ! -f $prefix/installed ]]; then
  echo "Installing $prefix"
  rm -rf "$prefix"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --file "$2"
  elif python3 -m pip --version >/dev/null 2>&1; then
    python3 -m pip install --quiet --upgrade --target "$cache/rattler" py-rattler==0.30.0
    PYTHONPATH=$cache/rattler python3 "$(dirname "$0")/install.py" "$2" "$prefix"
  else
    echo "The installer needs either micromamba, or python3 with pip."
    exit 2
  fi
  touch "$prefix/installed"
fi >&2
echo "$prefix"
