#!/usr/bin/env bash
# scripts/lib/install.sh against stand-ins for the package managers, which only print their arguments.
source "$(dirname "$0")/../../scripts/lib/common.sh"
unset KINGLET_NO_INSTALL

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" >"$tools/$1"
  chmod +x "$tools/$1"
}
stand_in sudo 'exec "$@"'
stand_in dpkg-query 'exit 1'
stand_in apt-get 'echo "apt-get $*"'
# shellcheck disable=SC2016 # the stand-in expands it
stand_in brew '[ "$1" != list ] && echo "brew $*"'
PATH=$tools:$PATH

stand_in uname 'echo Linux'
stand_in apt-cache 'echo "$*"'
output=$(install_library_dependencies 2>&1)
[[ $output == *"apt-get -qq install"*libfast-float-dev* ]] || die "Nothing was installed: $output"

stand_in apt-cache 'echo "$*" | grep -v libfast-float-dev'
if output=$(install_library_dependencies 2>&1); then die "A missing package went unnoticed"; fi
[[ $output == *"apt has no libfast-float-dev here"*"Ubuntu 24.04"* ]] || die "No advice: $output"
[[ $output != *"apt-get -qq install"* ]] || die "apt was left to fail: $output"

stand_in uname 'echo Darwin'
output=$(install_test_dependencies 2>&1)
[[ $output == *"brew install"*onnx* ]] || die "Homebrew was not asked for ONNX: $output"
