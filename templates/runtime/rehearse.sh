# shellcheck shell=sh
# Works out and downloads a package transaction in $GP_WORK. Nothing here changes the host.

gp_open_scratch() {
  # shellcheck disable=SC2034 # for report.sh
  GP_LOG=$GP_WORK/log
  rm -rf "$GP_WORK"
  # Readable by all, because apt fetches and checks signatures as another user.
  mkdir -m 755 "$GP_WORK" && cd "$GP_WORK" && mkdir fetched keys sources stage || exit
  (umask 077 && : >log && : >report && printf %s "${GP_LOGINS-}" >logins)
  : >repositories
  : >picks
  : >plan
  : >files
  gp_state >state
  gp_rules >rules
}

gp_close_scratch() {
  rm -rf "$GP_WORK"
}

# gp_rehearse RIVAL_URLS RIVAL_PARTS
gp_rehearse() {
  printf %s "${GP_REPOSITORIES-}" >declared
  gp_pm_open
  while read -r gp_name gp_url gp_key gp_prints gp_required gp_exclude gp_suite; do
    if gp_fetch_key "$gp_name" "$gp_key" "$gp_prints" "$gp_required" </dev/null; then
      echo "$gp_name $gp_url $gp_required $gp_exclude $gp_suite" >>repositories
    else
      gp_say problem repository-skipped "$gp_url does not answer"
    fi
  done <declared
  gp_copy_sources "$@"
  awk '$1 == "purge" { print $3 }' rules >purge
  gp_pm_index
  awk '$1 == "installed" { print "offer", $2, $3, "installed" }' state | sort -k 3,3V - offers >sorted
  cat rules state sorted | awk "$GP_AWK_TABLES$GP_AWK_PICK" >picks
  gp_relay pick <picks | grep '	missing ' || :
  gp_forget_log
  if grep -E '^missing (want|need) ' picks >&2; then gp_fail package-missing "a package is in no repository"; fi
  gp_pm_solve
}

gp_stage() {
  cat rules state picks plan | awk "$GP_AWK_TABLES$GP_AWK_RECORDS" | sort >records
  awk '$1 == "record" { file = "stage/" $2; sub(/^record [^ ]* /, ""); print >file }' records
  cat plan records | gp_relay row
  gp_say staged
}

# Frames the file system and its free kilobytes for each path, or for its nearest existing parent.
gp_report_space() {
  for gp_path; do
    gp_parent=$gp_path
    until [ -e "$gp_parent/" ]; do gp_parent=${gp_parent%/*}; done
    gp_line=$(df -Pk "$gp_parent/") || :
    case $gp_line in *"Mounted on"?*) ;; *) continue ;; esac
    gp_say space "$gp_path" "$(stat -c %d "$gp_parent/")" "${gp_line#*Mounted on?}"
  done
  du -sk "$(gp_cache)" 2>/dev/null | cut -f 1 | gp_relay cached
}

# Named after the plan: two releases can have different files of one name.
gp_cache() {
  echo "/var/cache/gpuprov/packages-$(cat "$GP_WORK/plan" "$GP_WORK/repositories" | sha1sum | cut -c -16)"
}

# Spares the given directory, and all that is not ours: the cache may be a link to a larger disk.
gp_clear_cache() {
  for gp_other in /var/cache/gpuprov/packages-????????????????; do
    [ "$gp_other" = "${1-}" ] || rm -rf "$gp_other"
  done
}

gp_download() {
  cd "$GP_WORK" || exit
  gp_directory=$(gp_cache)
  echo "$gp_directory" >cache
  [ -s files ] || return 0
  # The files of an unfinished change are needed to finish it.
  ! gp_is_pending || return 0
  gp_clear_cache "$gp_directory"
  mkdir -p "$gp_directory"
  gp_forget_log
  gp_pm_download "$gp_directory"
  (cd "$gp_directory" && xargs sync <"$GP_WORK/files" && sync .)
}
