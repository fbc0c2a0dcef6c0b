# Every tool and library that Pathseal builds with. `./run` installs this set.
channels: [conda-forge, nodefaults]
dependencies:
  # Build
  - bazel=7.7.1
  - openjdk=25.0.2
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - lld=22.1.0
  - llvm-tools=22.1.0
  - sysroot_linux-64=2.28
  - libstdcxx-devel_linux-64=15.2.0
  - libgcc-devel_linux-64=15.2.0
  - pkg-config=0.29.2
  - patchelf=0.19.2
  # Libraries
  - libgrpc=1.78.1
  - libprotobuf=6.33.5
  - libabseil=20260107.1
  - prometheus-cpp=1.3.0
  - openssl=3.5.9
  - cli11=2.7.2
  - ftxui=6.1.9
  - simdjson=4.6.11
  - zlib=1.3.2
  - bzip2=1.0.8
  # Tests and benchmarks
  - gtest=1.18.0
  - benchmark=1.9.5
  - libsecp256k1=0.7.1
  - valgrind=3.27.1
  - grpcurl=1.9.3
  - python=3.12.15
  - pip=26.2.1
  - pytest=9.1.1
  - grpcio=1.78.1
  - protobuf=6.33.5
  - cryptography=50.0.2
  # Linters
  - clang-tools=22.1.0
  - libclang13=22.1.0
  - buildifier=8.5.1
  - shellcheck=0.11.0
  - buf=1.66.0
  - ruff=0.16.9
  - mypy=1.20.0
