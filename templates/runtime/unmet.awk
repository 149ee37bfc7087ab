# Prints "unmet NAME" for each rule that takes the solver to put right.

END {
  if (update) print "unmet update"
  for (name in purged) if (name in installed) print "unmet", name
  for (i = 1; i <= wants; i++) {
    name = want_name[i]
    if (kind[i] == "optional" && name in unavailable) continue
    if (!has(name, want_version[i]) || name in unconfigured) print "unmet", name
    else if (in_lockstep(i)) {
      if (want_set[i] in step && step[want_set[i]] != upstream(current[name])) print "unmet", name
      step[want_set[i]] = upstream(current[name])
    }
  }
  for (name in installed)
    for (i = 1; i <= limits; i++) if (name ~ limit_name[i] && !has(name, limit_version[i])) print "unmet", name
  for (name in recorded) if (promised(name) != "" && (!(name in current) || current[name] != promised(name))) print "unmet", name
}
