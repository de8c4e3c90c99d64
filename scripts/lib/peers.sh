# shellcheck shell=bash
# The other libraries that bench/compare builds against. Source it after common.sh.

source scripts/lib/conda.sh

# Holds the environments, and the caches of the peers' compilers.
peers=$(realpath -m "${KINGLET_PEERS:-.cache/peers}")
onnxruntime=$peers/onnxruntime

install_onnxruntime() { conda_environment "$onnxruntime" 'onnxruntime-cpp=*=*cpu'; }
install_onednn() { apt_install libdnnl-dev; }
