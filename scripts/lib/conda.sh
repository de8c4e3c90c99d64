# shellcheck shell=bash
# Environments of conda-forge packages. Source it after common.sh.

# conda_environment FOLDER PACKAGE...: makes the environment, unless the folder already holds one
# made from the same list. A package may name a version and a build, as in 'jaxlib=*=cpu*'.
conda_environment() {
  local folder=$1 record=$1/kinglet-packages.txt
  shift
  [[ -f $record && $(<"$record") == "$*" ]] && return 0
  has micromamba || die "Install micromamba, which fetches these from conda-forge: $*"
  # micromamba replaces what it finds there, so that must be an earlier environment of ours.
  if [[ -e $folder/conda-meta && ! -f $record ]]; then
    die "$folder holds an environment that this script did not finish making; remove it first"
  fi
  say "Installing $* in $folder"
  micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 ||
    die "micromamba could not install: $*"
  printf '%s\n' "$*" >"$record"
}
