# What tests, linters and packaging need besides. `./run` adds this set when one is first used.
channels: [conda-forge, nodefaults]
dependencies:
  # Tests, benchmarks and packages
  - compiler-rt=22.1.0
  - llvm-tools=22.1.0
  - patchelf=0.19.2
  - cmake=4.4.4
  - ninja=1.13.2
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
