# shellcheck shell=bash
# Sourced from the project's root. Puts the pinned toolchain on PATH, installing it on first use.
# It lives in the user's cache under the hash of its package list, so checkouts share it.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/pathseal
toolchain=$cache/toolchain-$(sha256sum toolchain/environment.yml | cut -c1-12)

install_toolchain() {
  echo "Installing the toolchain in $toolchain" >&2
  rm -rf "$toolchain"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$toolchain" --file toolchain/environment.yml >&2
  elif python3 -m pip --version >/dev/null 2>&1; then
    python3 -m pip install --quiet --upgrade --target "$cache/rattler" py-rattler==0.30.0 >&2
    PYTHONPATH=$cache/rattler python3 toolchain/install.py "$toolchain"
  else
    echo "The toolchain's installer needs either micromamba, or python3 with pip." >&2
    exit 2
  fi
  touch "$toolchain/installed"
}

if [[ $(uname -sm) != "Linux x86_64" ]]; then
  echo "Pathseal builds on Linux x86-64 only; this is $(uname -sm)." >&2
  exit 2
fi
mkdir -p "$cache"
{
  flock 9
  [[ -f $toolchain/installed ]] || install_toolchain
} 9>"$cache/install.lock"

export CONDA_PREFIX=$toolchain JAVA_HOME=$toolchain/lib/jvm PATH=$toolchain/bin:$PATH

# Bazel's settings that depend on where the cache is.
cat >.toolchain.bazelrc <<EOF
common --disk_cache="$cache/bazel"
build --action_env=PATH="$toolchain/bin:/usr/bin:/bin"
build --host_action_env=PATH="$toolchain/bin:/usr/bin:/bin"
EOF
