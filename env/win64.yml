# Windows' builds of the C libraries, and a Python for the module and its tests.
channels:
  - conda-forge
dependencies:
  - libstdcxx=15.2  # as the compiler in mingw.yml
  - libcurl=8.18  # only to link; the packages get that of win64-curl.txt
  - krb5  # for the test of SNC
  - openssl=3
  - libsqlite=3
  - libdeflate=1.25
  - libiconv
  - lz4-c
  - zlib
  - zstd
  - python=3.12
