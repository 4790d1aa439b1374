# Only fetches source packages, and is apart so that its Python never stands on the PATH of a build.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
