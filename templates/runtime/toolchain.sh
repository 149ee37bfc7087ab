# shellcheck shell=sh
# Checks that use a toolkit as a user would. They run in that user's login shell, and leave no file behind.

# gp_enter_scratch TEST moves to a new directory in which a file passes TEST: -w, or -x to run a program.
gp_enter_scratch() {
  gp_scratch=
  trap 'cd /; [ -z "$gp_scratch" ] || rm -rf "$gp_scratch"' EXIT
  trap 'exit 1' HUP INT TERM
  # Hardened hosts mount /tmp noexec, and an account may have no home.
  for gp_parent in "${TMPDIR:-/tmp}" /var/tmp "${HOME:-/tmp}" /dev/shm; do
    gp_scratch=$(mktemp -d "$gp_parent/gpuprov-check.XXXXXX" 2>/dev/null) || continue
    if cd "$gp_scratch" && echo >probe && chmod u+x probe && test "$1" probe; then
      export TMPDIR="$gp_scratch" LC_ALL=C CCACHE_DISABLE=1
      return
    fi
    cd / && rm -rf "$gp_scratch"
  done
  return 1
}

# gp_describe_compilers COMPILER TOOLKIT prints what decides a compilation, apart from the packages.
gp_describe_compilers() {
  env | grep -v -e ^XDG_SESSION_ -e ^OLDPWD=
  for gp_program in "$1" gcc g++ ld; do set -- "$@" "$(command -v "$gp_program")"; done
  # A directory's modification time changes when a file in it is added or removed.
  stat -L -c '%n %s %z' "$@" "$2"/bin "$2"/*/bin/g[c+][c+] "$2"/*/bin "$2"/include \
    /usr/lib/gcc/*/* /usr/include/c++/* /opt/rh/* 2>/dev/null
}

# gp_compile PASSED INPUTS TOOLKIT FILE SOURCE COMPILER ARGUMENT... prints a digest of INPUTS and of the
# compilers, and builds SOURCE unless that digest is PASSED.
gp_compile() {
  # Another check reports a login that lacks the toolkit's directory.
  export PATH="$PATH:$3/bin:/usr/bin:/bin"
  gp_digest=$({ echo "$2" && gp_describe_compilers "$6" "$3"; } | sha256sum) || exit
  echo "${gp_digest%% *}"
  [ "${gp_digest%% *}" != "$1" ] || return 0
  gp_enter_scratch -w || { echo "error: $(id -un) can write to no temporary directory" && exit 1; }
  printf '%s' "$5" >"$4" || exit
  gp_file=$4
  shift 5
  "$@" "$gp_file" -o program </dev/null 2>&1 || exit
  [ -s program ] || { echo "error: $1 wrote no program" && exit 1; }
}

# gp_call_library SONAME_GLOB FUNCTION SOURCE prints "returned STATUS" of FUNCTION(0), or "unable REASON".
gp_call_library() {
  export PATH=/usr/bin:/bin:"$PATH"
  gp_library=$(gp_find_library "$1")
  [ -n "$gp_library" ] || { echo "the loader finds no $1" && exit 1; }
  # Only the system's Python: that of a conda environment brings its own C++ library.
  for gp_python in /usr/bin/python3 /usr/libexec/platform-python; do
    "$gp_python" -IBS -c 'import ctypes' 2>/dev/null || continue
    # shellcheck disable=SC2093 # the first that has ctypes makes the call
    exec "$gp_python" -IBSu -c 'import ctypes, sys
print("\nreturned", ctypes.CDLL(sys.argv[1])[sys.argv[2]](0))' "$gp_library" "$2"
  done
  gp_compiler=$(command -v gcc || command -v cc) || { echo "unable it has no C compiler" && exit; }
  gp_enter_scratch -x || { echo "unable $(id -un) can run a program from no temporary directory" && exit; }
  printf '%s' "$3" >call.c
  "$gp_compiler" -nostdlib call.c -o call -l:libdl.so.2 -l:libc.so.6 >log 2>&1 ||
    { echo "unable its C compiler fails ($(head -n 1 log))" && exit; }
  LIBRARY=$gp_library FUNCTION=$2 ./call
}
