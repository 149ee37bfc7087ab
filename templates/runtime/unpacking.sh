# shellcheck shell=sh
# Sets that are unpacked in a tree. The file "unpacking" has rows of SET NAME VERSION DOWNLOAD SIZE FILE.
# A tree lists its packages in .gpuprov-unpacked, and no directory without that file is touched.

# All that the change takes from the cache.
gp_cached_files() {
  cat files
  cut -d ' ' -f 6 unpacking
}

# TREE... For the rehearsal.
gp_check_trees() {
  for gp_tree; do
    if [ -h "$gp_tree" ] || { [ ! -f "$gp_tree/.gpuprov-unpacked" ] && [ -n "$(ls -A "$gp_tree" 2>/dev/null)" ]; }; then
      gp_fail tree-occupied "$gp_tree is not gpuprov's, and packages are to be unpacked there"
    fi
  done
}

gp_discard_trees() {
  while read -r gp_tree; do
    gp_discard_tree "$gp_tree" || gp_fail step-failed "cannot remove $gp_tree"
  done <orders/discard
}

# It is renamed first, so that a tree which is half removed does not pass for a whole one.
gp_discard_tree() {
  if [ -f "$1/.gpuprov-unpacked" ]; then rm -rf "$1.gpuprov-old" && mv -T "$1" "$1.gpuprov-old" || return; fi
  rm -rf "$1.gpuprov-old" "$1.gpuprov-new"
}

gp_unpack_trees() {
  while read -r gp_set gp_tree; do
    gp_say doing "unpacking $gp_set"
    echo "== unpacking $gp_set" >&2
    gp_say touched
    gp_unpack_tree "$gp_set" "$gp_tree" </dev/null >&2 ||
      { rm -rf "$gp_tree.gpuprov-new" || :; gp_fail stack-failed "cannot unpack the packages in $gp_tree"; }
  done <orders/unpack
}

# SET TREE. The new tree takes the old one's place only once it is on the disk.
gp_unpack_tree() {
  gp_new=$2.gpuprov-new
  rm -rf "$gp_new" && mkdir -p "$gp_new" || return
  awk -v set="$1" '$1 == set { print $6 }' unpacking | while read -r gp_file; do
    gp_pm_unpack "$(cat cache)/$gp_file" "$gp_new" </dev/null || exit
  done || return
  awk -v set="$1" '$1 == set { print $2, $3 }' unpacking >"$gp_new/.gpuprov-unpacked" && sync -f "$gp_new" || return
  if [ -f "$2/.gpuprov-unpacked" ]; then rm -rf "$2.gpuprov-old" && mv -T "$2" "$2.gpuprov-old" || return; fi
  mv -T "$gp_new" "$2" && rm -rf "$2.gpuprov-old"
}
