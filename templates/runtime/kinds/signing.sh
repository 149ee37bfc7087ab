# shellcheck shell=sh
# The key pair with which DKMS signs modules. The key passes only through the shell's built-ins and pipes.

# AS_SHIMS. Prints the pair's places. Before DKMS 3.0.4 no setting names them, and Ubuntu's takes shim's pair.
gp_pair_places() {
  if [ "$1" = yes ]; then
    echo /var/lib/shim-signed/mok/MOK.priv /var/lib/shim-signed/mok/MOK.der
  else
    echo /var/lib/gpuprov/signing/key.pem /var/lib/gpuprov/signing/certificate.der
  fi
}

gp_signing_settings() {
  printf '# Written by gpuprov.\nmok_signing_key=%s\nmok_certificate=%s\n' "$1" "$2"
}

# KEY CERTIFICATE_IN_BASE64 AS_SHIMS
gp_test_signing_pair() {
  # shellcheck disable=SC2046 # two paths without blanks
  set -- "$1" "$2" $(gp_pair_places "$3")
  printf %s "$1" | cmp -s - "$3" && [ "$(stat -c %a:%u "$3")" = 600:0 ] && [ "$(base64 -w 0 "$4")" = "$2" ] &&
    gp_signing_settings "$3" "$4" | cmp -s - /etc/dkms/framework.conf.d/zz-gpuprov.conf
}

gp_fix_signing_pair() {
  # shellcheck disable=SC2046 # two paths without blanks
  set -- "$1" "$2" $(gp_pair_places "$3")
  gp_backup "$3" && gp_backup "$4" &&
    printf %s "$1" | gp_write "$3" 600 0:0 &&
    printf %s "$2" | base64 -d | gp_write "$4" 644 0:0 &&
    gp_signing_settings "$3" "$4" | gp_write /etc/dkms/framework.conf.d/zz-gpuprov.conf 644 0:0
}

# ISSUER SERIAL NAME... Prints DKMS's link to each installed build of these that another key signed, or none.
gp_unsigned_builds() (
  gp_issuer=$1 gp_serial=$2
  shift 2
  for gp_module; do
    for gp_build in /var/lib/dkms/"$gp_module"*/kernel-*; do
      gp_release=${gp_build##*/kernel-} && gp_release=${gp_release%-*}
      # An old kernel without headers cannot be built for. A dead link is a new build that has failed.
      [ -e "/lib/modules/$gp_release/build" ] || [ "$gp_release" = "$(uname -r)" ] || continue
      [ -e "$gp_build" ] || { echo "$gp_build" && continue; }
      for gp_object in "$gp_build"/module/*.ko*; do
        [ -e "$gp_object" ] || continue
        case $gp_object in *.xz) gp_tool='xz -dc' ;; *.zst) gp_tool='zstd -qdc' ;; *.gz) gp_tool='gzip -dc' ;; *) gp_tool='tail -c 4096' ;; esac
        # Old modinfo cannot read a signature, so its bytes are searched.
        gp_end=$($gp_tool "$gp_object" | tail -c 4096 | od -An -v -tx1 | tr -d ' \n')
        case $gp_end in *"$gp_issuer"*) case $gp_end in *"$gp_serial"*) continue ;; esac ;; esac
        echo "$gp_build" && break
      done
    done
  done
)

gp_test_signatures() {
  gp_unsigned_builds "$@" | awk '{ print "error: DKMS has not signed " $0 " with the key"; bad = 1 } END { exit bad }'
}

# DKMS signs only as it builds. The installed module stays until its successor is there.
gp_fix_signatures() {
  for gp_build in $(gp_unsigned_builds "$@"); do
    gp_target=$(readlink "$gp_build") gp_release=${gp_build##*/kernel-}
    rm -rf "${gp_build%/*}/${gp_target:?}"
    dkms install --force -m "$(basename "${gp_build%/*}")" -v "${gp_target%%/*}" -k "${gp_release%-*}" || return
  done
}
