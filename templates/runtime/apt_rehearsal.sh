# shellcheck shell=sh
# The rehearsal and the download, with an apt whose state is all in the scratch directory.

# The host's own configuration stays in force, for its proxy and certificates, but none of its hooks do.
# RemoveManual makes apt 3's solver name the package in the way, where it would only fail.
gp_pm_open() {
  mkdir -p lists/partial archives/partial ours preferences nothing
  chown _apt fetched 2>/dev/null || :
  cp /var/lib/dpkg/status status && cp status whole-status
  cat /etc/apt/auth.conf >>logins 2>/dev/null || :
  (umask 077 && printf '#clear %s;\n' APT::Update APT::Install APT::Default-Release AptCli::Hooks \
    Acquire::IndexTargets::deb-src >apt.conf)
  # Only the Packages indexes are needed, not a desktop's icons and translations. With the architectures in
  # its configuration, apt does not ask dpkg for them several times in each command.
  apt-config dump | sed -n '/^APT::Architectures::/p; /::deb::Packages /d
    s/^\(Acquire::IndexTargets::deb::[^: ]*\) .*/#clear \1;/p' >>apt.conf
  cat >>apt.conf <<END
Dir::State { lists "$PWD/lists"; status "$PWD/status"; extended_states "$PWD/marks"; };
Dir::Cache "$PWD"; Dir::Log "$PWD"; Dir::Cache { archives "archives"; pkgcache "pkgcache"; srcpkgcache "srccache"; };
Dir::Etc { sourcelist "/dev/null"; sourceparts "$PWD/sources"; preferences "/dev/null";
  preferencesparts "$PWD/preferences"; netrc "$PWD/logins"; };
Debug::NoLocking "1"; APT::Install-Recommends "0"; APT::Install-Suggests "0"; APT::Solver::RemoveManual "true";
APT::Get { List-Cleanup "0"; AllowUnauthenticated "0"; AutomaticRemove "0"; };
Acquire { Retries "1"; Languages "none"; GzipIndexes "0"; AllowInsecureRepositories "0"; AllowReleaseInfoChange "1";
  http::Timeout "$GP_TIMEOUT"; https::Timeout "$GP_TIMEOUT"; };
END
  [ -z "${GP_PROXY-}" ] || printf 'Acquire::%s::Proxy "%s";\n' http "$GP_PROXY" https "$GP_PROXY" >>apt.conf
}

gp_apt() {
  gp_tool=$1
  shift
  "$gp_tool" -c "$GP_WORK/apt.conf" "$@" </dev/null
}

# As gp_apt, but kills apt at its fourth request for one file: apt 1.6 retries a stalled download for ever.
gp_apt_unless_stalled() {
  gp_tool=$1 gp_seen=
  shift
  { sh -c 'echo $$ && exec "$@"' sh "$gp_tool" -c "$GP_WORK/apt.conf" "$@" </dev/null && echo Done; } | {
    read -r gp_pid
    while read -r gp_line; do
      printf '%s\n' "$gp_line"
      gp_last=${gp_line%% *}.
      # A local index cannot stall, and apt asks for it once for each compression.
      case $gp_line in Get:*\ file:* | Get:*\ copy:*) continue ;; esac
      case $gp_last$gp_seen in Get:*"$gp_last"*"$gp_last"*"$gp_last"*"$gp_last"*)
        echo "E: Failed to fetch ${gp_line#* }: it stalls" && kill "$gp_pid"
        ;;
      esac
      gp_seen=$gp_seen$gp_last
    done
    [ "${gp_last-}" = Done. ]
  }
}

gp_pm_fetch() {
  case $1 in file:*) set -- "copy:${1#*:}" "$2" ;; esac
  gp_apt_unless_stalled /usr/lib/apt/apt-helper download-file "$@" && return
  case $1 in https:*) [ -s /etc/ssl/certs/ca-certificates.crt ] || echo "Failed to fetch it: install ca-certificates" >"$GP_LOG" ;; esac
  return 1
}

# Frames "target ROOT NAME URL" for each index of the host's own sources, and "login NETRC_LINE".
gp_pm_sources() {
  # The controller is told the first of a list of mirrors, such as Debian's cloud images have.
  grep -ohs 'mirror+file:/[^[:space:]]*' sources/* | sort -u | while read -r gp_url; do
    gp_first=$(awk '/^https?:/ { print $1; exit }' "${gp_url#*:}") || continue
    sed -i "s|$gp_url\$|$gp_first|; s|$gp_url |$gp_first |" sources/*
  done
  # shellcheck disable=SC2016 # apt's own variables
  gp_apt apt-get indextargets --no-release-info --format '$(REPO_URI)	$(METAKEY)	$(URI)' 'Created-By: Packages' \
    >targets 2>"$GP_LOG" || gp_fail sources-broken "apt cannot read the host's sources$(gp_apt_culprits)"
  gp_relay target <targets
  cat /etc/apt/auth.conf /etc/apt/auth.conf.d/*.conf 2>/dev/null | gp_relay login
}

# gp_apt_update LIST DIRECTORY. The cache is built later, once.
gp_apt_update() {
  gp_clear_log
  [ -z "${GP_RELAYED-}" ] || { gp_apt_use_copies "$@" && set -- /dev/null copies; }
  gp_apt_unless_stalled apt-get -o Dir::Etc::sourcelist="$1" -o Dir::Etc::sourceparts="$PWD/$2" -o pkgCacheFile::Generate=0 update >&2 || :
  [ -n "${GP_RELAYED-}" ] || return 0
  # The lists get the names that they would have had, so that pins by origin hold and the URLs are the real ones.
  for gp_copy in lists/_tmp_gpuprov.*_mirror_*; do
    [ ! -f "$gp_copy" ] || mv "$gp_copy" "lists/${gp_copy#*_mirror_}"
  done
  # In place: the log is open as standard error.
  gp_said=$(sed "/copy:.*does not have a Release file/d; s,copy:$PWD/mirror/,,g" "$GP_LOG")
  printf '%s\n' "$gp_said" >"$GP_LOG"
}

# LIST DIRECTORY. Writes those sources into "copies", with each URL's place in the controller's copy.
gp_apt_use_copies() {
  rm -rf copies && mkdir -m 700 copies
  for gp_copy in "$1" "$2"/*; do
    [ ! -f "$gp_copy" ] || sed -E "s,://([^/ ]*@)?\[([^]]*)\],://\2,g; s,\bhttps?://([^/ ]*@)?,copy:$PWD/mirror/,g" "$gp_copy" >"copies/${gp_copy##*/}"
  done
}

# Fetches all our indexes in one run, which is quicker. One that fails is fetched again alone, to log its own error.
gp_apt_update_together() {
  set -- ours/*.list
  [ $# = 1 ] || gp_apt_update /dev/null ours
}

# LIST... Where the file "bundled" has checksums, no other package is left in these indexes.
gp_apt_keep_bundled() {
  [ -f bundled ] || return 0
  for gp_copy; do
    [ -f "$gp_copy" ] || continue
    awk 'FILENAME == "bundled" { bundled[$1]; next }
      $1 == "SHA256:" { keep = ("sha256:" $2) in bundled }
      { stanza = stanza $0 "\n" }
      NF == 0 { if (keep) printf "%s", stanza; stanza = keep = "" }
      END { if (keep) print stanza }' bundled "$gp_copy" >admitted
    mv admitted "$gp_copy"
  done
}

gp_apt_expired() {
  sed -n 's/^[WE]: Release file for \(.* is expired[^.]*\).*/\1/p' "$GP_LOG"
}

gp_apt_has_index() {
  for gp_list in $gp_lists; do [ ! -f "$gp_list" ] || return 0; done
  return 1
}

# Old apt exits 0 when an index cannot be fetched, so the verdict is whether the index is there.
gp_apt_index_repository() {
  # shellcheck disable=SC2016 # apt's own variable
  gp_lists=$(gp_apt apt-get -o Dir::Etc::sourcelist="$PWD/ours/$1.list" -o Dir::Etc::sourceparts="$PWD/nothing" \
    indextargets --no-release-info --format '$(FILENAME)' 'Created-By: Packages')
  gp_apt_has_index || gp_apt_update "$PWD/ours/$1.list" nothing
  for gp_list in $gp_lists; do
    [ -f "$gp_list" ] || continue
    gp_apt_keep_bundled "$gp_list"
    if [ "$4" != '^$' ]; then
      awk -v RS= -v ORS='\n\n' -v exclude="$4" '
        { name = "\n" $0; sub(/.*\nPackage: */, "", name); sub(/\n.*/, "", name) }
        name !~ exclude' "$gp_list" >admitted
      mv admitted "$gp_list"
    fi
    awk -v from="$1" '
      $1 == "Package:" { name = $2 }
      $1 == "Version:" { version = $2 }
      NF == 0 && name != "" { print name, version, from; name = "" }
      END { if (name != "") print name, version, from }' "$gp_list" >>offers
  done
  if gp_apt_has_index; then return; fi
  [ "$3" = no ] || [ -z "${GP_RELAYED-}" ] || [ -z "$(gp_apt_expired)" ] || gp_fail index-expired "cannot use the index of $2"
  [ "$3" = no ] || gp_fail mirror-failed "cannot read the index of $2"
  gp_say problem repository-skipped "$2 has no usable index"
  rm "ours/$1.list"
}

gp_pm_index() {
  gp_native=$(dpkg --print-architecture)
  : >offers
  while read -r gp_name gp_url gp_required gp_exclude gp_suite; do
    echo "deb [arch=$gp_native signed-by=$PWD/keys/$gp_name.gpg] $gp_url/ $gp_suite" >"ours/$gp_name.list"
  done <repositories
  gp_apt_update_together
  while read -r gp_name gp_url gp_required gp_exclude gp_suite; do
    gp_apt_index_repository "$gp_name" "$gp_url" "$gp_required" "$gp_exclude"
  done <repositories
  [ -n "${GP_RELAYED-}" ] || cp -np /var/lib/apt/lists/*Release* /var/lib/apt/lists/*Packages* lists 2>/dev/null || :
  gp_apt_update /dev/null sources
  sed -n 's/^[WE]: \(Failed to fetch\|The repository\)/\1/p' "$GP_LOG" | gp_relay problem source-failed
  gp_apt_expired | gp_relay problem index-expired
  gp_apt_keep_bundled lists/[!_]*Packages
  # Of two builds with one version apt takes the first source's, so ours come first, in their order.
  while read -r gp_name gp_url; do cat "ours/$gp_name.list" 2>/dev/null || :; done <repositories >sources/000.list
  gp_clear_log
  gp_apt apt-cache gencaches >&2 || gp_fail sources-broken "apt cannot read the host's sources$(gp_apt_culprits)"
  gp_apt_look_up
}

# Of two entries that disagree, apt names only the URL. Any other error names the copy of a file.
gp_apt_culprits() {
  sed -n 's,.* regarding source \([^ ]*[^ /]\).*,\1,p' "$GP_LOG" >disputed
  sed -i "s,$PWD/sources/[0-9]*-,,g" "$GP_LOG"
  grep -lFf disputed /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources 2>/dev/null |
    awk '{ printf "%s%s", (NR == 1 ? " in " : " and "), $0 }'
}

# Adds the offers of all sources for the controller's names and pattern, and frames "depends NAME VERSION DEPENDS".
gp_apt_look_up() {
  [ ! -s pattern ] || gp_apt apt-cache pkgnames | grep -Ef pattern >>names || :
  xargs -r apt-cache -c apt.conf madison <names | awk '/Packages$/ { print $1, $3, "-" }' >>offers
  xargs -r apt-cache -c apt.conf show <dependencies-of | awk '
    /^Package:/ { name = $2 }
    /^Version:/ { version = $2 }
    sub(/^Depends: */, "") { depends = $0; next }
    !NF && depends != "" { print name "\t" version "\t" depends; depends = "" }' | gp_relay depends
}

# Splits the package database: the packages named in file $1 go to file $2, as if offered by a repository.
gp_apt_set_aside() {
  awk -v aside="$2" -v native="$(dpkg --print-architecture)" '
    function flush() {
      if (arch != native && arch != "all") name = name ":" arch
      if (stanza != "" && !gone) {
        if (name in named) print stanza >aside; else print stanza "Status: install ok installed\n"
      }
      stanza = ""
    }
    FILENAME != "status" { named[$1]; next }
    /^$/ { flush(); next }
    /^Package:/ { name = $2 }
    /^Architecture:/ { arch = $2 }
    /^Status:/ { gone = $4 ~ /^(not-installed|config-files)$/; next }
    /^Config-Version:|^Triggers-/ { next }
    { stanza = stanza $0 "\n" }
    END { flush(); printf "" >aside }' "$1" status >status.new
  mv status.new status
}

# gp_apt_simulate FURTHER_NAMES_FILE OPTION... leaves the last good answer in the file "simulated".
gp_apt_simulate() {
  gp_clear_log
  gp_file=$1
  shift
  cat asked "$gp_file" | xargs apt-get -c apt.conf -s "$@" install >&2 && cp "$GP_LOG" simulated
}

# apt will not solve while any dependency is broken. So the packages that depend on the purged ones are set
# aside with them.
gp_apt_set_purged_aside() {
  gp_apt_set_aside purge purged.Packages
  gp_apt_simulate /dev/null -f -o Dir::Etc::sourceparts="$PWD/nothing" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= ||
    gp_fail solver-failed "apt cannot make sense of the installed packages"
  awk '$1 == "Remv" { print $2 }' simulated >dependents
  gp_apt_set_aside dependents dependents.Packages
}

# Asks for the dependents again: each stays if the new packages meet its dependencies.
gp_apt_keep_dependents() {
  awk 'FILENAME == "install" { asked[$1]; next }
    FILENAME == "dependents" { if (!($1 in asked)) dependent[$1]; next }
    $1 == "installed" && $2 in dependent { print $2 "=" $3 }' install dependents state >candidates
  if [ ! -s candidates ] || gp_apt_simulate candidates --with-source "$PWD/dependents.Packages"; then return 0; fi
  while read -r gp_name; do
    echo "$gp_name" >one
    if gp_apt_simulate one --with-source "$PWD/dependents.Packages"; then cat one >>asked; fi
  done <candidates
}

# Turns the controller's lists into pins and arguments, and the solver's answer into the file "plan".
gp_pm_solve() {
  cp /etc/apt/preferences preferences/1 2>/dev/null || :
  cp /etc/apt/preferences.d/* preferences 2>/dev/null || :
  sed 's|.*|preferences/gpuprov-&.pref|' sets | xargs rm -f
  awk '$2 != "*" { print "Package: " $1 "\nPin: version " $2 "\nPin-Priority: 1001\n" }' install limit >preferences/0
  awk '{ print "Package: /" $1 "/\nPin: version " $2 "\nPin-Priority: -1\n" }' avoid >preferences/00
  # An earlier solve has cut packages out of the database.
  cp whole-status status
  for gp_file in asked dependents purged.Packages lost removed files unpacking uris wanted; do : >"$gp_file"; done
  gp_apt_set_purged_aside
  awk '{ print $1 ($2 == "*" ? "" : "=" $2) }' install >asked
  gp_apt_simulate /dev/null || gp_fail solver-failed "apt finds no way to install the packages"
  gp_apt_keep_dependents
  awk '
    FILENAME == "state" { if ($1 == "installed") current[$2] = $3; next }
    FILENAME == "purge" { purged[$1]; next }
    FILENAME == "dependents" { lost[$1]; next }
    $1 == "Remv" || $1 == "Purg" { lost[$2]; removed[$2] }
    $1 == "Inst" {
      delete lost[$2]
      version = $3 ~ /^\(/ ? $3 : $4
      version = substr(version, 2)
      if ($2 in purged || !($2 in current) || current[$2] != version "") print $2 "=" version
    }
    END { for (name in lost) print name >"lost"; for (name in removed) print name "-" >"removed" }
  ' state purge dependents simulated >arriving
  gp_apt_write_plan
  gp_apt_locate_unpacked
  [ -z "${GP_RELAYED-}" ] || sed "s/^'/- /; s/' / /; y/ /\t/" uris >wanted
}

gp_apt_locate_unpacked() {
  while read -r gp_set gp_name gp_version; do
    gp_apt apt-get --print-uris -o Acquire::ForceHash=SHA256 download "$gp_name=$gp_version" | grep "^'" >one ||
      gp_fail solver-failed "apt cannot locate $gp_name $gp_version"
    read -r _ gp_file gp_size _ <one
    cat one >>uris
    gp_kilobytes=$(gp_apt apt-cache show "$gp_name=$gp_version" | tee -a details | awk '$1 == "Installed-Size:" { n = $2 } END { print n + 0 }')
    echo "$gp_set $gp_name $gp_version $gp_size $((gp_kilobytes * 1024)) $gp_file" >>unpacking
  done <unpack
}

gp_apt_write_plan() {
  : >details
  if [ -s arriving ]; then
    xargs apt-cache -c apt.conf show <arriving >details
    gp_apt_fetch_arriving --print-uris -o Acquire::ForceHash=SHA256 | grep "^'" >uris || gp_fail solver-failed "apt cannot locate the packages"
    cut -d ' ' -f 2 uris >files
  fi
  awk '
    FILENAME ~ /^(details|.*Packages)$/ {
      if ($1 == "Package:") name = (FILENAME == "details" ? "new " : "old ") $2
      if ($1 == "Size:") size[name] = $2
      if ($1 == "Installed-Size:") unpacked[name] = $2 * 1024
      next
    }
    FILENAME == "offers" { if (!(($1, $2) in from)) from[$1, $2] = $3; next }
    FILENAME == "state" { if ($1 == "installed") current[$2] = $3; next }
    FILENAME == "arriving" {
      split($1, part, "=")
      name = "new " part[1]
      sub(/:.*/, "", name)
      printf "install %s %s %s %.0f %.0f\n", part[1], part[2], ((part[1], part[2]) in from ? from[part[1], part[2]] : "-"), size[name], unpacked[name]
      next
    }
    $1 in current { printf "remove %s %s %s 0 %.0f\n", $1, current[$1], FILENAME, unpacked["old " $1] }
  ' details purged.Packages offers state arriving purge lost | sort >plan
}

gp_apt_fetch_arriving() {
  # shellcheck disable=SC2046 # package names
  gp_apt_unless_stalled apt-get -y -d --allow-downgrades --allow-change-held-packages -o APT::Get::Fix-Broken=0 "$@" install $(cat arriving removed)
}

gp_pm_download() {
  mkdir -p "$1/partial"
  # apt takes a cached file of the right size on trust, and a power cut can leave one full of zeros.
  # Those that the controller hands over have just been held against the index.
  [ -n "${GP_RELAYED-}" ] || find "$1" -maxdepth 1 -name '*.deb' -exec sha256sum {} + | while read -r gp_sum gp_file; do
    grep -q "^SHA256: $gp_sum" details || rm "$gp_file"
  done
  [ ! -s arriving ] || gp_apt_fetch_arriving -o Dir::Cache::archives="$1" >&2 || gp_fail mirror-failed "a package cannot be downloaded"
  while read -r _ gp_name gp_version _ _ gp_file; do
    [ -f "$1/$gp_file" ] || (cd "$1/partial" && gp_apt_unless_stalled apt-get download "$gp_name=$gp_version" && mv "$gp_file" ..) >&2 ||
      gp_fail mirror-failed "$gp_name cannot be downloaded"
  done <unpacking
  # apt uses the files of a local repository where they lie.
  sed -n "s/^'file:\([^']*\)' \([^ ]*\).*/\1 \2/p" uris | while read -r gp_path gp_file; do
    cp "$(printf %s "$gp_path" | sed 's/%7e/~/g; s/%2b/+/g; s/%3a/:/g')" "$1/$gp_file"
  done
}
