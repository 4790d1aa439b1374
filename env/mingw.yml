# The cross-compiler for Windows, and the tools that package and test its output.
channels:
  - conda-forge
dependencies:
  - gxx_impl_win-64=15.2
  - powershell=7
  - python=3.12
  - pip
  - pip:
      - delvewheel
