# Prints each set's record as it will be after the plan, unless quiet, and "drift SET" where the host's
# record, pins or holds say otherwise.

$1 == "install" { arriving[$2] = $3; arrives_from[$2] = $4 }
$1 == "adopt" { adopted[$2] }
$1 == "remove" { leaving[$2] }
$1 == "unpin" { unpinned[$2, $3] }
$1 == "missing" { unavailable[$3] }

function owner_of(name,  owner) {
  if (name in wanted_by) return wanted_by[name]
  if (name in needed || (name in recorded_in && !(recorded_in[name] in release))) return ""
  if ((owner = member_of(name)) != "") return owner
  if (name in recorded_in && release[recorded_in[name]] == recorded_release[recorded_in[name]] && !(name in leaving))
    return recorded_in[name]
  return name in arriving && arrives_from[name] in claimant ? claimant[arrives_from[name]] : ""
}

# "held" is "adopted" for a package that its owner had held: that hold outlives the set.
function origin_of(name) {
  if (name in arriving) return name in adopted ? "adopted" : "own"
  if (name in recorded_in) return origin[name]
  return name in held && !(name in pinned) ? "held" : "adopted"
}

function write(owner, row) {
  if (!quiet) print row
  new_rows[owner]++
  if (!(row in old_record)) drifted[owner]
}

# A set that is not in the request keeps its record, but for the packages that were taken out of it.
function amend_other_sets(  row, field, amended) {
  for (row in old_record) {
    split(row, field, " ")
    if (!(field[2] in release) && field[3] == "package" && (field[2], field[4]) in unpinned) amended[field[2]]
  }
  for (row in old_record) {
    split(row, field, " ")
    if (!(field[2] in amended)) continue
    if (field[3] == "package" && (field[2], field[4]) in unpinned) print "drift", field[2]
    else write(field[2], row)
  }
}

END {
  for (name in current) if (!(name in leaving)) final[name] = current[name]
  for (name in arriving) final[name] = arriving[name]
  for (name in leaving) if (name in purged) moved[purged[name]]
  for (name in final) {
    if ((owner = owner_of(name)) == "") continue
    if (name in arriving) moved[owner]
    write(owner, "record " owner " package " name " " final[name] " " origin_of(name))
    if (!(name in held) || !(name in pinned) || pinned[name] != final[name]) drifted[owner]
  }
  for (i = 1; i <= wants; i++)
    if (kind[i] == "optional" && want_name[i] in unavailable && !(want_name[i] in final))
      write(want_set[i], "record " want_set[i] " unavailable " want_name[i])
  for (i = 1; i <= sets; i++) {
    owner = set[i]
    for (n = split(repositories[owner], row, "\n") - 1; n > 0; n--) write(owner, row[n])
    if (!new_rows[owner] && !old_rows[owner] && !(owner in moved)) continue
    write(owner, "record " owner " format 1")
    write(owner, "record " owner " release " release[owner])
    if (owner in moved || owner in recorded_boot) write(owner, "record " owner " boot " (owner in moved ? boot : recorded_boot[owner]))
    if (owner in drifted || new_rows[owner] != old_rows[owner]) print "drift", owner
  }
  amend_other_sets()
}
