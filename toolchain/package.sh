#!/usr/bin/env bash
# `./run package`: a tarball that needs only glibc from the machine that unpacks it.
set -euo pipefail

programs=(bazel-bin/server/pathseald bazel-bin/client/pathseal)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/pathseal

install -D --target-directory "$tree/bin" "${programs[@]}"
install --mode 644 LICENSE README.md "$tree"
# The two programs may spell one library's path in different ways.
ldd "${programs[@]}" | awk '$2 == "=>" && !seen[$1]++ { print $3 }' | grep -F "$CONDA_PREFIX/" |
  xargs --delimiter '\n' install -D --target-directory "$tree/lib"
llvm-strip --strip-unneeded "$tree"/bin/* "$tree"/lib/*
patchelf --force-rpath --set-rpath "\$ORIGIN/../lib" "$tree"/bin/*

mkdir -p dist
tar --create --gzip --file dist/pathseal-linux-x86_64.tar.gz --directory "$scratch" \
  --sort=name --mtime=@0 --owner=0 --group=0 pathseal
echo "Wrote dist/pathseal-linux-x86_64.tar.gz"
