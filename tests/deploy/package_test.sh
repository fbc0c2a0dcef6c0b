#!/usr/bin/env bash
# Packages a clone of the last commit, and uses the results as a new user would.
# It needs git, dpkg-deb, systemd-analyze, pkcs11-tool and PyPI, so it is no Bazel test.
set -Eeuo pipefail
trap 'echo "Failed: $BASH_COMMAND" >&2' ERR

scratch=$(mktemp -d)
clone="$scratch/a path with spaces"
root=$scratch/root
clean_up() {
  jobs -p | xargs --no-run-if-empty kill
  "$clone/run" exec bazel clean --expunge 2>/dev/null || true
  rm -rf "$scratch"
}
trap clean_up EXIT

check_tarball() {
  local tree="$scratch/un packed/pathseal"
  mkdir "${tree%/*}"
  tar --extract --file dist/pathseal-linux-x86_64.tar.gz --directory "${tree%/*}"
  if ldd "$tree"/bin/* "$tree"/lib/libpathseal_{srx,pkcs11}.so | grep -E '/toolchain-|not found'; then false; fi
  env -i "$tree/bin/pathseal" demo
  grep -rq "Apache License" "$tree/share/doc/pathseal/licences/libgrpc"
}

check_deb() {
  local unit
  dpkg-deb --extract dist/pathseal_*_amd64.deb "$root"
  env -i "$root/usr/bin/pathseal" demo --routes 1000 >/dev/null
  pkcs11-tool --module "$root/usr/lib/pathseal/lib/libpathseal_pkcs11.so" --list-slots | grep pathseald
  LD_BIND_NOW=1 LD_PRELOAD=$root/usr/lib/pathseal/lib/libpathseal_srx.so cat /proc/self/maps |
    grep -c libpathseal_srx
  echo 'local_as = 1' | env -i HOME=/ "$root/usr/bin/pathseal-gateway" --config /dev/stdin --check
  for unit in "$root"/usr/lib/systemd/system/{pathseald,pathseal-gateway}.service; do
    sed -i "s|=/usr/bin/|=$root/usr/bin/|" "$unit"
    systemd-analyze verify --recursive-errors=no "$unit"
    systemd-analyze security --offline=true --threshold=20 "$unit" | tail -1
  done
}

check_python_package() {
  ./run exec python -m venv "$scratch/venv"
  local pip=("$scratch/venv/bin/pip" --quiet --disable-pip-version-check) source
  "${pip[@]}" wheel --no-deps --wheel-dir "$scratch" ./client/python
  export XDG_STATE_HOME=$scratch PATHSEAL_SERVER=
  "$root/usr/bin/pathseald" &
  for source in "$scratch"/pathseal-*.whl "git+file://${clone// /%20}#subdirectory=client/python"; do
    "${pip[@]}" install "$source"
    "$scratch/venv/bin/python" - <<'EOF'
import importlib.resources, os, pathseal
assert importlib.resources.files(pathseal).joinpath("py.typed").is_file()
with pathseal.Client() as client:
    key = client.create_key(f"key{os.getpid()}").name
    assert client.verify(key, b"hello", client.sign(key, b"hello"))
EOF
    "${pip[@]}" uninstall --yes pathseal
  done
}

git clone --quiet "file://$(git rev-parse --show-toplevel)" "$clone"
cd "$clone"
./run demo --routes 1000 >/dev/null
./run package
check_tarball
check_deb
check_python_package
