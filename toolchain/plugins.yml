# What the plug-ins link statically, and the header of PKCS #11. They are installed apart, since
# OpenSSL's static library exists only beside another version than the programs have.
channels: [conda-forge, nodefaults]
dependencies:
  - libopenssl-static=3.6.4
  - libnghttp2-static=1.68.1
  - p11-kit=0.26.5
