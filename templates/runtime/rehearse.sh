# shellcheck shell=sh
# Indexes, rehearses and downloads in the scratch directory $GP_WORK. Nothing here changes the host.

gp_open_scratch() {
  rm -rf "$GP_WORK"
  # Readable by all, because apt fetches and checks signatures as another user.
  mkdir -m 755 "$GP_WORK" || exit
  gp_use_scratch
  mkdir fetched keys sources stage orders || exit
  # A source's URL may have a password.
  (umask 077 && : >log && : >report && : >targets && : >uris && : >wanted && : >listed && printf %s "${GP_LOGINS-}" >logins)
  : >repositories
  : >plan
  : >files
  : >unpacking
  gp_state >state
}

gp_use_scratch() {
  # shellcheck disable=SC2034 # for report.sh
  GP_LOG=$GP_WORK/log
  cd "$GP_WORK" || exit
}

# gp_put FILE TEXT: how the controller's lists arrive.
gp_put() {
  printf %s "$2" >"$GP_WORK/$1"
}

gp_close_scratch() {
  rm -rf "$GP_WORK"
}

# gp_open_sources RIVAL_URLS RIVAL_PARTS
gp_open_sources() {
  gp_copy_sources "$@"
  gp_pm_open
}

# Fetches the keys and indexes, and frames "offer NAME VERSION REPOSITORY".
gp_index() {
  while read -r gp_name gp_url gp_key gp_prints gp_required gp_exclude gp_suite; do
    if gp_fetch_key "$gp_name" "$gp_key" "$gp_prints" "$gp_required" </dev/null; then
      echo "$gp_name $gp_url $gp_required $gp_exclude $gp_suite" >>repositories
    else
      gp_say problem repository-skipped "$gp_url does not answer"
    fi
  done <declared
  gp_pm_index
  tr ' ' '\t' <offers | gp_relay offer
}

# Frames "space PATH DEVICE WRITABLE BLOCK_SIZE FREE_BLOCKS INODES FREE_INODES MOUNT" for each path, or its nearest parent.
gp_report_space() {
  for gp_path; do
    gp_parent=$gp_path
    until [ -e "$gp_parent/" ]; do gp_parent=${gp_parent%/*}; done
    gp_room=$(stat -f -c '%S	%a	%c	%d' "$gp_parent/") || continue
    gp_place=$(stat -c '%d %m' "$gp_parent/") || continue
    if [ -w "$gp_parent/" ]; then gp_writable=yes; else gp_writable=no; fi
    gp_say space "$gp_path" "${gp_place%% *}" "$gp_writable" "$gp_room" "${gp_place#* }"
  done
}

# Frames the kilobytes that are downloaded already, and the bytes of each initramfs.
gp_report_sizes() {
  du -sk "$(gp_cache)" 2>/dev/null | cut -f 1 | gp_relay cached
  stat -c '@gp	initramfs	%s' /boot/initrd.img-[1-9]* /boot/initramfs-[1-9]*.img 2>/dev/null || :
}

# Named after the plan: two releases can have different files of one name.
gp_cache() {
  echo "/var/cache/gpuprov/packages-$(cat "$GP_WORK/plan" "$GP_WORK/unpacking" "$GP_WORK/repositories" | sha1sum | cut -c -16)"
}

# gp_clear_cache [DIRECTORY_TO_KEEP]. /var/cache/gpuprov itself stays: it may be a link to a larger disk.
gp_clear_cache() {
  for gp_other in /var/cache/gpuprov/packages-????????????????; do
    [ "$gp_other" = "${1-}" ] || rm -rf "$gp_other"
  done
}

# Frames "cache DIRECTORY", unless a change is pending: its files are needed to finish it.
gp_open_cache() {
  ! gp_is_pending || return 0
  gp_directory=$(gp_cache)
  gp_clear_cache "$gp_directory"
  mkdir -p "$gp_directory"
  gp_say cache "$gp_directory"
}

gp_download() {
  gp_cache >cache
  if [ -z "$(gp_cached_files)" ] || gp_is_pending; then return 0; fi
  gp_open_cache
  gp_clear_log
  gp_pm_download "$gp_directory"
  gp_cached_files | (cd "$gp_directory" && xargs sync && sync .)
}
