# What builds the web page. Its libraries are in ui/package.json.
channels:
  - conda-forge
dependencies:
  - nodejs=24
