#!/usr/bin/env bash
# Usage: check_plug_in.sh LIBRARY none|c [MOST_BYTES]
# Checks that a shared library for Linux exports none of Kinglet's names, or exactly the functions of
# c.h; that it needs none of the full library's dependencies; and its size.
library=$(realpath "$1")
source "$(dirname "$0")/../../scripts/lib/common.sh"

exported=$(nm --dynamic --defined-only --demangle "$library" | cut -d ' ' -f 3-)
if [[ $2 == c ]]; then
  diff <(sort <<<"$exported") <(grep -oP 'kinglet_\w+(?=\()' include/kinglet/c.h | sort -u) ||
    die "$1 does not export what c.h declares"
elif grep kinglet <<<"$exported"; then
  die "$1 exports these"
fi
if readelf --dynamic "$library" | grep -E 'NEEDED.*lib(tbb|z\.|zip|utf8proc|kinglet)'; then
  die "$1 needs these"
fi

stripped=$(mktemp)
trap 'rm -f "$stripped"' EXIT
strip -o "$stripped" "$library"
size=$(wc -c <"$stripped")
say "$1 takes $size bytes, stripped"
[[ $size -le ${3-$size} ]] || die "That is more than $3"
