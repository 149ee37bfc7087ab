# Loads the rules, the host's state and a plan, one row a line, for the programs that follow this one.
# steps/transaction.py writes the rules, and docs/architecture.md lists the rows.

function upstream(version) {
  sub(/^[0-9]+:/, "", version)
  sub(/-[^-]*$/, "", version)
  return version
}

# 0 for no match; highest for the first of the comma-separated patterns.
function fit(version, patterns,  pattern, count, i) {
  sub(/^[0-9]+:/, "", version)
  count = split(patterns, pattern, ",")
  for (i = 1; i <= count; i++) if (version ~ pattern[i]) return count - i + 1
  return 0
}

function has(name, patterns,  version, i) {
  if (!(name in installed) || name in purged) return 0
  for (i = split(installed[name], version, " "); i > 0; i--) if (fit(version[i], patterns)) return 1
  return 0
}

function member_of(name,  i) {
  sub(/:.*/, "", name)
  if (name in named_member) return named_member[name]
  for (i = 1; i <= sets; i++) if (set[i] in members && name ~ members[set[i]]) return set[i]
  return ""
}

# Whether the i-th wanted package must have its set's one upstream version.
function in_lockstep(i) {
  return kind[i] == "want" && want_set[i] in lockstep && !(want_name[i] in apart)
}

# The version that gpuprov pinned, for as long as the set's release stays the same.
function promised(name) {
  if (update || name in purged || !(name in recorded_in) || !(recorded_in[name] in release)) return ""
  return release[recorded_in[name]] == recorded_release[recorded_in[name]] ? recorded[name] : ""
}

# Appending "" keeps a version text: awk would take 3.10 for 3.1.
$1 == "kernel" { kernel = $2 }
$1 == "boot" { boot = $2 }
$1 == "update" { update = 1 }
$1 == "set" { set[++sets] = $2; release[$2] = $3 "" }
$1 == "lockstep" { lockstep[$2] }
$1 == "apart" { apart[$3] }
# A set in lockstep lists all its members, so what else a shared repository supplies belongs to another.
$1 == "from" { supplies[$2, $3]; has_repository[$2]; if (!($3 in claimant) || (claimant[$3] in lockstep && !($2 in lockstep))) claimant[$3] = $2 }
$1 == "repository" { repositories[$2] = repositories[$2] "record " $2 " repository " $3 "\n" }
$1 == "prefer" { preferred[$2] }
$1 == "purge" { purged[$3] = $2 }
$1 == "member" && !($3 in named_member) { named_member[$3] = $2 }
$1 == "members" { members[$2] = $3 }
$1 == "limit" { limit_name[++limits] = $3; limit_version[limits] = $4 }
$1 ~ /^(want|need|optional)$/ {
  gsub(/@KERNEL@/, kernel)
  kind[++wants] = $1; want_set[wants] = $2; want_name[wants] = $3; want_version[wants] = $4
  if ($1 == "want") wanted_by[$3] = $2; else needed[$3]
}
$1 == "installed" { installed[$2] = installed[$2] " " $3; current[$2] = $3 ""; if (!$4) unconfigured[$2] }
$1 == "held" { held[$2] }
$1 == "pinned" { pinned[$2] = $3 "" }
$1 == "record" { old_record[$0]; old_rows[$2]++ }
$1 == "record" && $3 == "release" { recorded_release[$2] = $4 }
$1 == "record" && $3 == "boot" { recorded_boot[$2] = $4 }
$1 == "record" && $3 == "unavailable" { unavailable[$4] }
$1 == "record" && $3 == "package" { recorded_in[$4] = $2; recorded[$4] = $5 ""; origin[$4] = $6 }
