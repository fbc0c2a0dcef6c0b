# shellcheck shell=bash
# Sourced from the project's root. Puts the pinned toolchain on PATH, installing it on first use.
# With the argument --first, it does without the tools for tests, linters and packages.

if [[ $(uname -sm) != "Linux x86_64" ]]; then
  echo "Pathseal builds on Linux x86-64 only; this is $(uname -sm)." >&2
  exit 2
fi
toolchain=$(toolchain/install.sh ${1:+"$1"} toolchain toolchain/{build,tools}.yml)

export CONDA_PREFIX=$toolchain JAVA_HOME=$toolchain/lib/jvm PATH=$toolchain/bin:$PATH

# Bazel's settings that depend on where the cache is, and on the CPU.
cat >.toolchain.bazelrc <<EOF
common --disk_cache="${toolchain%/*}/bazel"
build --action_env=PATH="$toolchain/bin:/usr/bin:/bin"
build --host_action_env=PATH="$toolchain/bin:/usr/bin:/bin"
build --define=cpu_has_ifma=$(grep -cm1 avx512ifma /proc/cpuinfo)
EOF
