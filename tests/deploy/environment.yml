# What helm_test.py checks the chart with. toolchain/install.sh installs it.
channels: [conda-forge, nodefaults]
dependencies:
  - kubernetes-helm=4.2.0
  - kubernetes-server=1.34.3
  - etcd=3.4.16
