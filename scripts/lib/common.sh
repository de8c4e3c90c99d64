# shellcheck shell=bash
# The start of every script. Keeps to bash 3.2, which macOS has.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

say() { printf '== %s\n' "$*" >&2; }
die() {
  say "$@"
  exit 1
}

source scripts/lib/install.sh

job_count=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}
export CMAKE_BUILD_PARALLEL_LEVEL=$job_count
# The environment's generator applies to new build folders only, so an existing one keeps its own.
if [[ -z ${CMAKE_GENERATOR-} ]] && { has ninja || has apt-get || has brew; }; then
  export CMAKE_GENERATOR=Ninja
fi

# in_parallel COMMAND...: runs the command once for each line of input, with that line for {}.
in_parallel() { xargs -P "$job_count" -I {} "$@"; }

# join_folders FOLDER: writes a file there for each folder of src/, which includes its files as the
# library's own build does. Prints their names, and those of the kernels' files, which stay apart.
join_folders() {
  local name
  rm -rf "$1"
  mkdir -p "$1"
  find src -name '*.cpp' -not -name '*_protobuf.cpp' -not -name '*_simd.cpp' | while read -r name; do
    echo "#include \"$name\"" >>"$1/$(dirname "$name" | tr / _).cpp"
  done
  find "$1" -name '*.cpp'
  find src -name '*_simd.cpp'
}

# run_sampled_tests BUILD_FOLDER [EMULATOR...]: the lighter run for emulators and sanitizers.
run_sampled_tests() {
  local folder=$1
  shift
  printf '%s\n' "$folder"/tests/*_tests |
    in_parallel env KINGLET_TEST_SAMPLED=1 "$@" {} --gtest_brief=1 --gtest_filter='-Heavy*:*/Heavy*'
}

# take_opnorm_steps BUILD_FOLDER [EMULATOR...]: few and small enough for an emulator.
take_opnorm_steps() { "${@:2}" "$1/examples/opnorm" 33 3; }

# run_example_on INSTRUCTION_SET BUILD_FOLDER [EMULATOR...]: also checks which kernels took them.
run_example_on() {
  local output
  output=$(take_opnorm_steps "${@:2}") || die "opnorm failed on $1"
  printf '%s\n' "$output"
  grep -qw "$1" <<<"$output" || die "opnorm did not run on $1"
  awk '$1 == "step" && !first { first = $4 } $1 == "final" { last = $3 } END { exit !(last > 0 && last < first) }' \
    <<<"$output" || die "opnorm's loss did not fall on $1"
}
