#!/bin/sh
# Usage: examples/whole_way/run.sh [BUILD_FOLDER]
# Trains a network, converts it to a header, and builds a program from headers alone.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:-build}" && pwd)
mkdir -p "$build/examples/whole_way"
cd "$build/examples/whole_way"

"$build/examples/whole_way_train"
"$build/kinglet" convert circle.safetensors circle.hpp
# Apple's Clang does not look where Homebrew keeps xsimd.
if command -v brew >/dev/null; then CXXFLAGS="${CXXFLAGS-} -idirafter '$(brew --prefix)/include'"; fi
# xargs splits the flags into words, and honours their quotes.
# shellcheck disable=SC2086 # CXX may hold several words
echo "${CXXFLAGS-} -o app" |
  xargs ${CXX:-c++} -std=c++20 -O2 -I"$source/../../include" -I. "$source/app.cpp"
./app
