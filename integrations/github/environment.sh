# shellcheck shell=bash
# Sourced by the steps that start Python. setup-python's interpreter finds its shared library by itself only
# in the default tool cache, and the Action leaves the job's own environment alone.
export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
