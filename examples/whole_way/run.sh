#!/bin/sh
# Usage: examples/whole_way/run.sh [BUILD_FOLDER [EXAMPLE]]
# Trains a network, converts it to a header, and builds a program from headers alone. The
# example is whole_way, or distortion.
set -eu
example=${2:-whole_way}
source=$(cd "$(dirname "$0")/../$example" && pwd)
build=$(cd "${1:-build}" && pwd)
mkdir -p "$build/examples/$example"
cd "$build/examples/$example"

"$build/examples/${example}_train"
for model in *.safetensors; do "$build/kinglet" convert "$model" "${model%.*}.hpp"; done
# xargs splits the flags into words, and honours their quotes.
# shellcheck disable=SC2086 # CXX may hold several words
echo "${CXXFLAGS-} -o app" |
  xargs ${CXX:-c++} -std=c++20 -O2 -I"$source/../../include" -I. "$source/app.cpp"
./app
