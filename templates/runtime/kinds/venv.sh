# shellcheck shell=sh
# Python environments. Arguments: PATH PYTHON INDEX LINKS FALLBACK NETRC UNWANTED REQUIREMENTS PATTERN...

gp_distributions() {
  for gp_info in "$1"/lib/python*/site-packages/*.dist-info; do
    [ -d "$gp_info" ] || continue
    gp_info=${gp_info##*/}
    printf '%s\n' "${gp_info%.dist-info}"
  done | tr '[:upper:]' '[:lower:]'
}

gp_has_distribution() {
  gp_distributions "$1" | grep -E "$2"
}

gp_test_venv() {
  gp_venv=$1
  [ -x "$1/bin/python" ] || return
  for gp_name in $7; do
    ! gp_has_distribution "$1" "^$gp_name-" || return
  done
  shift 8
  for gp_pattern; do
    gp_has_distribution "$gp_venv" "$gp_pattern" || return
  done
}

# A mistaken path, such as /usr or a home directory, must not be made into a venv.
gp_may_hold_venv() {
  [ -f "$1/pyvenv.cfg" ] || [ -d "$1/conda-meta" ] || [ ! -e "$1" ] ||
    { [ -d "$1" ] && [ -z "$(find "$1/" -mindepth 1 -maxdepth 1 ! -name lost+found)" ]; }
}

gp_show_venv() {
  gp_may_hold_venv "$1" || gp_say problem venv-occupied "$1 is neither a venv nor an empty directory"
}

# Root never runs the programs of a directory that a user can write to: the work is done as its owner.
gp_as_owner() {
  if [ "$gp_owner" = root ]; then "$@"; else runuser -u "$gp_owner" -- "$@"; fi
}

# Old pips print URLs with their passwords.
gp_pip() {
  { gp_as_owner "$gp_venv/bin/python" -m pip "$@" 2>&1 || printf '\n@failed\n'; } |
    sed -u 's|://[^/ ]*@|://|g; /^@failed$/Q1'
}

# The role's index is tried alone first, so that a higher version of the same name elsewhere cannot win.
gp_pip_fetch() {
  gp_pip "$@" && return
  [ "$gp_fallback" = yes ] && [ -n "$gp_index" ] || return
  echo "== Trying pip's own index as well"
  (unset PIP_INDEX_URL && export PIP_EXTRA_INDEX_URL="$gp_index" && gp_pip "$@")
}

# Before 20.3 pip lacks today's wheel formats, and takes no netrc but the home directory's.
gp_pip_is_old() {
  gp_has_distribution "$gp_venv" '^pip-(1?[0-9]|20[.][0-2])([.]|$)'
}

# INDEX LINKS. pip gets them in variables, because any user can read a command line.
gp_pip_sources() {
  gp_index=$1
  [ -z "$1" ] || export PIP_INDEX_URL="$1"
  [ -z "$2" ] || export PIP_FIND_LINKS="$2"
  gp_plain=$(printf '%s\n' "$@" | sed -n 's|://[^/]*@|://|; s|^http://\([^/]*\).*|\1|; T; s|:[0-9]*$||; p')
  [ -z "$gp_plain" ] || export PIP_TRUSTED_HOST="$gp_plain"
}

# PYTHON. A creation that was cut short has left neither pip nor activate; some tools leave out only pip.
gp_make_venv() {
  [ -x "$gp_venv/bin/python" ] && gp_has_distribution "$gp_venv" ^pip- && return
  if [ -x "$gp_venv/bin/python" ] && [ -e "$gp_venv/bin/activate" ]; then
    gp_as_owner "$gp_venv/bin/python" -m ensurepip
  else
    gp_as_owner "$1" -m venv "$gp_venv"
  fi
}

gp_fix_venv() {
  (gp_fill_venv "$@")
}

gp_fill_venv() {
  gp_may_hold_venv "$1" || { echo "error: $1 is neither a venv nor an empty directory" && exit 1; }
  gp_venv=$1 gp_parent=$1 gp_fallback=$5 gp_scratch=$1/.gpuprov
  until [ -e "$gp_parent/" ]; do gp_parent=${gp_parent%/*}; done
  gp_owner=$(stat -c %U "$gp_parent/")
  cd / || exit
  # pip 9 stores this value as the cache's name, so only a false one turns the cache off there too.
  export PIP_NO_CACHE_DIR=off PIP_NO_INPUT=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_DEFAULT_TIMEOUT="$GP_TIMEOUT"
  gp_make_venv "$2" || exit
  # Wheels run to gigabytes, which /tmp may not hold.
  trap 'gp_as_owner rm -rf "$gp_scratch"' EXIT
  gp_as_owner rm -rf "$gp_scratch" && gp_as_owner mkdir -m 700 "$gp_scratch" || exit
  export TMPDIR="$gp_scratch"
  # A vendor's index has no pip.
  [ "$5" = yes ] || gp_pip_sources "$3" ""
  ! gp_pip_is_old || gp_pip install --upgrade pip wheel || echo "== Going on with the old pip"
  gp_pip_sources "$3" "$4"
  if [ -n "$6" ] && ! gp_pip_is_old; then
    # To build a source package, pip puts its URLs on another pip's command line.
    export NETRC="$gp_scratch/netrc"
    printf %s "$6" | gp_as_owner tee "$NETRC" >/dev/null || exit
    gp_pip_sources "$(printf %s "$3" | sed 's|://[^/]*@|://|')" "$(printf %s "$4" | sed 's|://[^/]*@|://|')"
  fi
  shift 6
  gp_install_wheels "$@"
}

# UNWANTED REQUIREMENTS PATTERN...
# shellcheck disable=SC2086 # lists of validated words
gp_install_wheels() {
  gp_requirements=$2
  gp_leaving=$(for gp_name in $1; do gp_has_distribution "$gp_venv" "^$gp_name-"; done)
  shift 2
  # Rival builds share files, so a wanted one that is there already must be installed anew.
  [ -z "$gp_leaving" ] || gp_leaving=$({
    echo "$gp_leaving"
    for gp_pattern; do gp_has_distribution "$gp_venv" "$gp_pattern"; done
  } | cut -d - -f 1)
  set -f
  if [ -z "$gp_leaving" ]; then
    [ -z "$gp_requirements" ] || gp_pip_fetch install $gp_requirements
    return
  fi
  # Nothing is uninstalled until its replacement is downloaded and built.
  export PIP_USE_PEP517=1
  [ -z "$gp_requirements" ] || gp_pip_fetch wheel -w "$gp_scratch/wheels" $gp_requirements || return
  gp_pip uninstall -y $gp_leaving || return
  unset PIP_FIND_LINKS
  [ -z "$gp_requirements" ] || gp_pip install --no-index -f "$gp_scratch/wheels" $gp_requirements
}
