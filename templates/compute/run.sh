# shellcheck shell=sh
# Builds one program and runs it, as an ordinary user. gpuprov appends the calls.

BUILD_LIMIT=300

# The newline first: a login script or a library may have left a line open.
say() {
    printf '\n@@compute %s\n' "$*"
}

say_lines() {
    echo
    cut -c 1-300 | sed "s/^/@@compute $1 /"
}

stop_job() {
    [ -z "$job" ] || kill -s KILL -- "-$job" 2>/dev/null
    job=
}

# enter SECONDS: move to a temporary directory, and allow each run this long.
enter() {
    limit=$1 job='' work='' hung='' complaints=''
    trap 'stop_job; cd /; [ -z "$work" ] || rm -rf "$work"' EXIT
    trap 'exit 1' HUP INT PIPE TERM
    # Hardened hosts mount /tmp noexec.
    for parent in "${TMPDIR:-/tmp}" /var/tmp "$HOME"; do
        work=$(mktemp -d "$parent/gpuprov-compute.XXXXXX" 2>/dev/null) || continue
        echo '#!/bin/sh' >"$work/probe" && chmod u+x "$work/probe" && "$work/probe" 2>/dev/null &&
            cd "$work" && return
        rm -rf "$work"
    done
    say error "none of ${TMPDIR:-/tmp}, /var/tmp and $HOME lets $(id -un) write and run a program"
    exit 1
}

put() {
    printf '%s' "$2" >"$1" && return
    say error "cannot write $work/$1"
    exit 1
}

# load_from DIRECTORY...: have the loader search those that exist.
load_from() {
    for directory; do
        [ ! -d "$directory" ] || export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$directory"
    done
}

# mention VARIABLE...: report those that the login environment sets.
mention() {
    for variable; do
        if value=$(printenv "$variable"); then say variable "$variable=$value"; fi
    done
}

# supervise SECONDS COMMAND...: sets `status`, to `hang` when there is no new result for that long.
# It polls, because a process stuck in a GPU driver survives SIGKILL and cannot be waited for.
supervise() {
    patience=$1
    shift
    : >results
    setsid "$@" </dev/null >log 2>&1 3>results &
    job=$! polls=0 idle=0 written=0
    while kill -0 "$job" 2>/dev/null; do
        sleep 0.05
        polls=$((polls + 1))
        [ $((polls % 20)) -eq 0 ] || continue
        say alive || exit 1
        before=$written written=$(wc -c <results) idle=$((idle + 1))
        [ "$written" -eq "$before" ] || idle=0
        if [ "$idle" -ge "$patience" ]; then
            stop_job
            status=hang
            return
        fi
    done
    wait "$job"
    status=$? job=
}

# build_with COMPILER ARGUMENT...: on failure, keep its first complaint unless another compiler made the same.
build_with() {
    command -v "$1" >/dev/null 2>&1 || return 1
    supervise "$BUILD_LIMIT" env LC_ALL=C TMPDIR="$work" "$@"
    [ "$status" != 0 ] || return 0
    complaint=$(grep -a -m 1 -E 'error:|cannot find|undefined reference' log || tail -n 1 log)
    [ "$status" != hang ] || complaint="no end after $BUILD_LIMIT s"
    case $complaints in
    *" failed: $complaint"*) ;;
    *) complaints="${complaints:+$complaints; }$1 failed: $complaint" ;;
    esac
    return 1
}

# cannot_build COMPILERS
cannot_build() {
    say error "${complaints:-there is no C compiler (tried $1); install gcc and g++}"
    exit 1
}

# execute GPU ARGUMENT...
execute() {
    say begin
    if [ "$1" = "$hung" ]; then
        say end abandoned
        return
    fi
    supervise "$limit" ./program "$@"
    [ "$status" != hang ] || hung=$1
    say_lines result <results
    grep -a . log | tail -n 3 | say_lines log
    say end "$status"
}
