# shellcheck shell=bash
# Installs what is missing, and only then asks for root. KINGLET_NO_INSTALL=1 turns this off.
# A package written as NAME:COMMAND counts as present if that command is, wherever it came from.

has() { command -v "$1" >/dev/null 2>&1; }

apt_has() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }
apt_offers() { [[ -n $(apt-cache madison "$1" 2>/dev/null) ]]; }
brew_has() { brew list --versions "$1" >/dev/null 2>&1; }

# missing_packages IS_INSTALLED PACKAGE...
missing_packages() {
  local is_installed=$1 package
  shift
  for package; do
    if [[ $package == *:* ]] && has "${package#*:}"; then continue; fi
    "$is_installed" "${package%:*}" || printf '%s ' "${package%:*}"
  done
}

apt_install() {
  [[ -z ${KINGLET_NO_INSTALL-} ]] || return 0
  if ! has apt-get; then
    say "There is no apt here; going on as if the equivalents of these were installed: ${*%:*}"
    return 0
  fi
  local missing unknown as_root=(env DEBIAN_FRONTEND=noninteractive)
  read -ra missing <<<"$(missing_packages apt_has "$@")"
  [[ ${#missing[@]} -gt 0 ]] || return 0
  say "Installing ${missing[*]}"
  if [[ $EUID -ne 0 ]]; then as_root=(sudo "${as_root[@]}"); fi
  if has "${as_root[0]}"; then
    # One unreachable source fails the update, though the others may have all we need.
    "${as_root[@]}" apt-get -qq update || true
    read -ra unknown <<<"$(missing_packages apt_offers "${missing[@]}")"
    if [[ ${#unknown[@]} -gt 0 ]]; then
      say "apt has no ${unknown[*]} here. The scripts need Debian 12, Ubuntu 24.04 or later."
      say "Elsewhere, install the libraries as docs/building.md says, and set KINGLET_NO_INSTALL=1."
      return 1
    fi
    "${as_root[@]}" apt-get -qq install --no-install-recommends "${missing[@]}" && return 0
  fi
  say "Could not install them. As root, run: apt-get install ${missing[*]}"
  return 1
}

brew_install() {
  [[ -z ${KINGLET_NO_INSTALL-} ]] || return 0
  has brew || die "Install Homebrew (https://brew.sh), or these and set KINGLET_NO_INSTALL=1: ${*%:*}"
  CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$(brew --prefix)
  export CMAKE_PREFIX_PATH
  local missing
  read -ra missing <<<"$(missing_packages brew_has "$@")"
  [[ ${#missing[@]} -gt 0 ]] || return 0
  say "Installing ${missing[*]}"
  brew install "${missing[@]}"
}

install_library_dependencies() {
  if [[ $(uname) == Darwin ]]; then
    brew_install cmake:cmake ninja:ninja highway tbb fmt cli11 xsimd nlohmann-json fast_float \
      libzip utf8proc
  else
    apt_install g++:c++ cmake:cmake ninja-build:ninja libhwy-dev libtbb-dev libfmt-dev zlib1g-dev \
      libcli11-dev libxsimd-dev nlohmann-json3-dev libfast-float-dev libzip-dev libutf8proc-dev
  fi
}

install_mpi() { apt_install libopenmpi-dev openmpi-bin; }

install_standin_dependencies() { apt_install clang-19:clang-19 libboost-context-dev; }

install_test_dependencies() {
  install_library_dependencies
  if [[ $(uname) == Darwin ]]; then
    brew_install googletest google-benchmark eigen open-mpi:mpirun onnx
  else
    apt_install libgtest-dev libgmock-dev libbenchmark-dev libeigen3-dev librapidcheck-dev
    install_standin_dependencies
    install_mpi
    apt_install libonnx-dev libprotobuf-dev libonnx-testdata
    apt_install clang-tools-19:clang-query-19
  fi
}
