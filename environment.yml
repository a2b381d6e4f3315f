# What Doppio builds and tests with, for Linux systems other than Debian and Ubuntu, or without root:
#
#   micromamba create -f environment.yml && micromamba activate doppio && DOPPIO_INSTALL=no make test
name: doppio
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - make
  - pkg-config
  - openblas
  - onednn >=3
  - libhwy
  - openfst >=1.8,<1.9
  - ffmpeg >=5.1
  - sox
  - util-linux
  - soxr
  - libutf8proc
  - zlib
  - fmt
  - nlohmann_json
  - gtest
  - gmock
  - openmpi
  - git
  - curl
