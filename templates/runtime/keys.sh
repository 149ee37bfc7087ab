# shellcheck shell=sh
# OpenPGP keys, checked without gpg.

gp_key_packets() {
  if grep -q '^-----BEGIN PGP PUBLIC KEY BLOCK' "$1"; then
    tr -d '\r\t ' <"$1" | sed -n '/^-----BEGIN/,/^-----END/{/^[A-Za-z0-9+\/][A-Za-z0-9+\/=]*$/p;}' | base64 -d
  else
    cat "$1"
  fi
}

# gp_judge_key FILE FINGERPRINTS prints "ok", "expired DATE", "untrusted FINGERPRINT" or "unreadable", and succeeds
# with the first.
# Every primary key in the file must be trusted, since the package manager will trust them all.
# To save a process, `date` is not run for a key that expires after $GP_TOMORROW, which the controller may set.
gp_judge_key() {
  case $1 in *.gpg) exec od -An -v -tu1 "$1" ;; *) gp_key_packets "$1" | od -An -v -tu1 ;; esac | awk "$GP_AWK_KEYS" | {
    gp_verdict=unreadable
    while read -r gp_packet gp_signatures; do
      # shellcheck disable=SC2059 # octal escapes only, written by keys.awk
      gp_print=$(printf "$gp_packet" | sha1sum)
      gp_print=${gp_print%% *}
      case ,$2, in *,"$gp_print",*) ;; *) gp_verdict="untrusted $gp_print" && break ;; esac
      gp_newest=0 gp_expiry=0
      for gp_signature in $gp_signatures; do
        case $gp_print in *"${gp_signature%%:*}") gp_signature=${gp_signature#*:} ;; *) continue ;; esac
        [ "${gp_signature%:*}" -lt "$gp_newest" ] || gp_newest=${gp_signature%:*} gp_expiry=${gp_signature#*:}
      done
      if [ "$gp_expiry" = 0 ] || [ "$gp_expiry" -gt "${GP_TOMORROW-$gp_expiry}" ] || [ "$gp_expiry" -gt "$(date +%s)" ]; then
        gp_verdict=ok
      elif [ "$gp_verdict" != ok ]; then
        gp_verdict="expired $(date -u -d "@$gp_expiry" +%F)"
      fi
    done
    echo "$gp_verdict"
    [ "$gp_verdict" = ok ]
  }
}

# gp_fetch_key NAME URL FINGERPRINTS REQUIRED. The packets that were judged are the ones that are kept.
gp_fetch_key() {
  gp_clear_log
  # A vendor signs several repositories with one key.
  [ "$2" = "${gp_fetched_url-}" ] || if [ -f "$GP_WORK/fetched/$1" ] || { ! gp_is_relayed "$2" && gp_pm_fetch "$2" "$GP_WORK/fetched/$1" >&2; }; then
    gp_fetched_url=$2 gp_fetched=$GP_WORK/fetched/$1
  else
    [ "$4" = no ] || gp_fail mirror-failed "cannot fetch the signing key $2"
    return 1
  fi
  gp_key_packets "$gp_fetched" >"$GP_WORK/keys/$1.gpg" || :
  gp_clear_log
  gp_verdict=$(gp_judge_key "$GP_WORK/keys/$1.gpg" "$3") || case $gp_verdict in
    expired*) gp_fail key-expired "the signing key $2 expired on ${gp_verdict#* }" ;;
    untrusted*) gp_fail key-untrusted "$2 holds the key $(echo "${gp_verdict#* }" | tr a-f A-F), which is not trusted" ;;
    *) gp_fail key-untrusted "$2 is not an OpenPGP public key" ;;
  esac
}

# PATH FINGERPRINTS NAME
gp_test_key() {
  [ -f "$1" ] && gp_judge_key "$1" "$2" >/dev/null
}

gp_fix_key() {
  gp_backup "$1" && gp_pm_install_key "$3" "$1"
}

# PATH
gp_test_unkey() {
  [ ! -e "$1" ]
}

gp_fix_unkey() {
  gp_pm_forget_key "$1" && gp_fix_absent "$1"
}
