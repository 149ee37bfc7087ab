#!/bin/sh
# SSH_ASKPASS for the ssh that gpuprov starts. It passes ssh's prompt to gpuprov, and prints the answer.

# An ssh inside a ProxyCommand inherits this program, and must not get the host's password.
[ "$PPID" = "$GPUPROV_SSH_PID" ] || exit 1
# Notices and requests for permission set this variable. They take no typed answer.
[ -z "${SSH_ASKPASS_PROMPT-}" ] || exit 1

printf '%s\0' "$1" >"$GPUPROV_ASKPASS/prompts"
IFS= read -r answer <"$GPUPROV_ASKPASS/answers" && printf '%s\n' "$answer"
