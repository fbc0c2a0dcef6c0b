#!/usr/bin/env bash
# `toolchain/install.sh [--first] NAME FILE...` installs the conda-forge packages that the files list,
# without root, and prints their folder. That is in the user's cache under the lists' hash, so
# checkouts share it. With --first it installs only the first list; a later call adds the others.
set -euo pipefail

stage=all
[[ $1 != --first ]] || { stage=first && shift; }
name=$1
shift
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pathseal
prefix=$cache/$name-$(cat "$@" | sha256sum | cut -c1-12)
[[ $stage == all ]] || set -- "$1"

mkdir -p "$cache"
exec 9>"$cache/$name.lock"
flock 9
if [[ ! -f $prefix/installed-$stage && ! -f $prefix/installed-all ]]; then
  echo "Installing the packages of $* in $prefix"
  action=install
  [[ -f $prefix/installed-first ]] || { action=create && rm -rf "$prefix"; }
  if command -v micromamba >/dev/null; then
    micromamba "$action" --yes --quiet --prefix "$prefix" "${@/#/--file=}"
  elif python3 -m pip --version >/dev/null 2>&1; then
    python3 -m pip install --quiet --upgrade --target "$cache/rattler" py-rattler==0.30.0
    PYTHONPATH=$cache/rattler python3 "$(dirname "$0")/install.py" "$prefix" "$@"
  else
    echo "The installer needs either micromamba, or python3 with pip."
    exit 2
  fi
  touch "$prefix/installed-$stage"
fi >&2
echo "$prefix"
