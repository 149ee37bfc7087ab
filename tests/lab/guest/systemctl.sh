#!/bin/sh
# Enough of systemctl for units whose ExecStart returns at once. tests/hosts/test_systemd.py holds it to the real one.
verb='' units='' now='' quiet='' status=0
for word; do
    case $word in
    --now) now=1 ;;
    -q | --quiet) quiet=1 ;;
    -* | multi-user.target) ;;
    *) if [ -z "$verb" ]; then verb=$word; else units="$units ${word%.service}.service"; fi ;;
    esac
done
say() { [ -n "$quiet" ] || echo "$1"; }
fail() { echo "$2" >&2 && exit "$1"; }
is_static() { ! grep -qx '\[Install]' "$file"; }
want() { mkdir -p "${link%/*}" && ln -sf "$file" "$link"; }

start() {
    command=$(cat "$file" "/etc/systemd/system/$unit.d/"*.conf 2>/dev/null | sed -n 's/^ExecStart=//p' | tail -n 1)
    if sh -c "$command" </dev/null >>"$state.journal" 2>&1; then
        echo active >"$state"
        [ -L "$link" ] || ! grep -q ^StopWhenUnneeded=true "$file" || rm "$state"
    else
        echo failed >"$state"
        fail 1 "Job for $unit failed because the control process exited with error code."
    fi
}

case $verb in
reboot) exec reboot ;;
is-system-running) say running && exit ;;
is-enabled | is-active | is-failed | status | cat | show) ;;
daemon-reload | reset-failed | enable | add-wants | disable | start | restart | stop)
    [ "$(id -u)" = 0 ] || fail 1 "Failed to $verb: Interactive authentication required."
    ;;
*) fail 1 "Unknown command verb $verb." ;;
esac
for unit in $units; do
    file=/etc/systemd/system/$unit link=/etc/systemd/system/multi-user.target.wants/$unit state=/run/lab/units/$unit
    [ -e "$file" ] || file=/lib/systemd/system/$unit
    current=$(cat "$state" 2>/dev/null || echo inactive)
    case $verb in
    is-active) say "$current" && [ "$current" = active ] || status=3 ;;
    is-failed) say "$current" && [ "$current" = failed ] || status=1 ;;
    *) [ -e "$file" ] || fail 1 "Failed to $verb unit: Unit file $unit does not exist." ;;
    esac
    case $verb in
    is-enabled) if [ -L "$link" ]; then say enabled; elif is_static; then say static; else say disabled && status=1; fi ;;
    show) if [ -L "$link" ]; then echo WantedBy=multi-user.target; else echo WantedBy=; fi ;;
    status) echo "$unit: $current" && [ "$current" = active ] || status=3 ;;
    cat) cat "$file" ;;
    enable) { is_static || want; } && { [ -z "$now" ] || start; } ;;
    add-wants) want ;;
    disable) rm -f "$link" ${now:+"$state"} ;;
    start | restart) start ;;
    stop) rm -f "$state" ;;
    esac
done
exit $status
