#!/usr/bin/env bash
# `./run package`: a tarball and a .deb, which need only glibc from the machine that gets them.
set -euo pipefail
umask 022

programs=(bazel-bin/server/pathseald bazel-bin/client/pathseal bazel-bin/gateway/pathseal-gateway)
plugins=(bazel-bin/plugins/{srx/libpathseal_srx,pkcs11/libpathseal_pkcs11}.so)
version=$(bazel-bin/server/pathseald --version | cut -d' ' -f2)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/pathseal

copy() { install -D --mode 644 "$@"; }

gather_programs() {
  local libraries
  # The programs may spell one library's path in different ways.
  mapfile -t libraries < <(ldd "${programs[@]}" "${plugins[@]}" | sed -En 's/.* => (.*) \(0x.*/\1/p' |
    grep -F "$CONDA_PREFIX/" | awk -F/ '!seen[$NF]++')
  install -D --target-directory "$tree/bin" "${programs[@]}"
  copy --target-directory "$tree/lib" "${libraries[@]}" "${plugins[@]}"
  llvm-strip --strip-unneeded "$tree"/bin/* "$tree"/lib/*
  patchelf --force-rpath --set-rpath "\$ORIGIN/../lib" "$tree"/bin/* "$tree"/lib/libpathseal_*.so
  # The last six are compiled in.
  python toolchain/licences.py "$tree/share/doc/pathseal/licences" "${libraries[@]}" \
    "$CONDA_PREFIX"/include/{CLI/CLI.hpp,asio.hpp,toml++/toml.h} \
    "$PATHSEAL_PLUGINS_PREFIX"/include/{openssl/ssl.h,nghttp2/nghttp2.h,p11-kit-1/p11-kit/pkcs11.h}
}

gather_shared_files() {
  local share=$tree/share doc=$tree/share/doc/pathseal daemon
  copy deploy/completions/pathseal.bash "$share/bash-completion/completions/pathseal"
  copy deploy/completions/pathseal.zsh "$share/zsh/vendor-completions/_pathseal"
  copy deploy/completions/pathseal.fish "$share/fish/vendor_completions.d/pathseal.fish"
  for daemon in pathseald pathseal-gateway; do
    ln -s pathseal "$share/bash-completion/completions/$daemon"
    ln -s pathseal.fish "$share/fish/vendor_completions.d/$daemon.fish"
  done
  copy LICENSE "$doc/copyright"
  cp --parents --recursive --no-preserve=mode --target-directory "$doc" \
    LICENSE ./*.md docs/*.{md,svg} proto/pathseal deploy/{grafana,helm,prometheus,systemd}
}

write_tarball() {
  tar --create --gzip --file "$1" --directory "$scratch" \
    --sort=name --mtime=@0 --owner=0 --group=0 pathseal
  echo "Wrote $1"
}

write_deb() {
  local root=$scratch/deb
  mkdir -p "$root"/usr/{bin,lib/pathseal}
  cp --archive "$tree"/{bin,lib} "$root/usr/lib/pathseal"
  cp --archive "$tree/share" "$root/usr"
  ln -s ../lib/pathseal/bin/pathseal{,d,-gateway} "$root/usr/bin"
  copy --target-directory "$root/usr/lib/systemd/system" deploy/systemd/*.service
  copy deploy/systemd/pathseald.default "$root/etc/default/pathseald"
  install -D --target-directory "$root/DEBIAN" deploy/debian/{postinst,prerm}
  copy deploy/debian/conffiles "$root/DEBIAN/conffiles"
  sed "s/@VERSION@/$version/; s/@SIZE@/$(du -sk "$root" | cut -f1)/" deploy/debian/control \
    >"$root/DEBIAN/control"
  SOURCE_DATE_EPOCH=0 dpkg-deb --root-owner-group -Zgzip --build "$root" "$1" >/dev/null
  echo "Wrote $1"
}

gather_programs
gather_shared_files
mkdir -p dist
write_tarball dist/pathseal-linux-x86_64.tar.gz
if command -v dpkg-deb >/dev/null; then
  write_deb "dist/pathseal_${version}_amd64.deb"
else
  echo "Wrote no .deb: that needs dpkg-deb." >&2
fi
