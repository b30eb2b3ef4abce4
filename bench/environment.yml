# The peers that only the benchmark needs. Jobs skip any that is not installed.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-collapse
  - r-grf
  - r-randomforestsrc
