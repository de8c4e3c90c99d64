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
# shellcheck disable=SC2086 # each may hold several words
${CXX:-c++} ${CXXFLAGS-} -std=c++20 -O2 -I"$source/../../include" -I. "$source/app.cpp" -o app
./app
