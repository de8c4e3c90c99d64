# shellcheck shell=bash
# NVIDIA's tools that need no GPU, from PyPI. Source it after common.sh.

nvrtc_version=13.0.88
disassembler_version=13.2.86
cuda_packages=$PWD/build-cuda/$nvrtc_version-$disassembler_version
cuda=$cuda_packages/nvidia/cu13

install_cuda_tools() {
  apt_install python3-venv
  [[ -f $cuda/lib/libnvrtc.so.13 && -f $cuda/include/cuda.h && -f $cuda/bin/nvdisasm ]] && return 0
  say "Installing NVRTC and cuobjdump into $cuda_packages"
  python3 -m venv --clear build-cuda/venv
  build-cuda/venv/bin/pip install --quiet --disable-pip-version-check --upgrade --target "$cuda_packages" \
    "nvidia-cuda-nvrtc==$nvrtc_version" "nvidia-cuda-runtime==$nvrtc_version" \
    "nvidia-cuda-cuobjdump==$disassembler_version" "nvidia-cuda-nvdisasm==$disassembler_version"
}

# build_gpu_test_target TARGET
build_gpu_test_target() {
  install_test_dependencies
  install_cuda_tools
  cmake -B build -DBUILD_TESTING=ON -DKINGLET_GPU_TESTS=ON "-DKINGLET_CUDA_HEADERS=$cuda/include"
  cmake --build build --target "$1"
}
