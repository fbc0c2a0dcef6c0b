# What go_test.py builds the manual's example with. toolchain/install.sh installs it.
channels: [conda-forge, nodefaults]
dependencies:
  - go-nocgo=1.26.3
