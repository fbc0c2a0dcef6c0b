# What it takes to build Pathseal. `./run` installs this set on first use.
channels: [conda-forge, nodefaults]
dependencies:
  - bazel=7.7.1
  - openjdk=25.0.2
  - clangxx=22.1.0
  - lld=22.1.0
  - sysroot_linux-64=2.28
  - libstdcxx-devel_linux-64=15.2.0
  - libgcc-devel_linux-64=15.2.0
  - pkg-config=0.29.2
  # Libraries
  - libgrpc=1.78.1
  - libprotobuf=6.33.5
  - libabseil=20260107.1
  - prometheus-cpp=1.3.0
  - openssl=3.5.9
  - asio=1.36.0
  - tomlplusplus=3.3.0
  - cli11=2.7.2
  - ftxui=6.1.9
  - simdjson=4.6.11
  - simdutf=8.2.0
  - zlib=1.3.2
  - bzip2=1.0.8
  - zstd=1.5.7
  - liblzma-devel=5.8.3
  - libpcap=1.10.6
  # For its header: the shipped code marks its secrets, so that the taint test checks that code.
  - valgrind=3.27.1
  # Small, and Bazel asks for the flags of every library at once.
  - gtest=1.18.0
  - benchmark=1.9.5
  - libsecp256k1=0.7.1
