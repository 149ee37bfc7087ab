# Picks exact versions from the "offer NAME VERSION REPOSITORY" rows, which come oldest first. Prints
#   ask NAME VERSION       install this; "*" leaves the choice to the package manager
#   limit NAME VERSION     if the solver wants it, it gets this version
#   missing KIND NAME VERSION...    nothing fits; these exist

$1 == "offer" && !($4 == "installed" && $2 in purged) {
  n = ++offers[$2]; offer[$2, n] = $3; offered_by[$2, n] = $4
  if ($4 in preferred) vendor_build[$2] = $3
}

# What is pinned or installed beats what is newest, and the set's own repositories beat the rest.
function score(name, n, patterns, owner,  points) {
  points = 2 * fit(offer[name, n], patterns)
  if (!points) return 0
  if (offer[name, n] == promised(name)) return 2000
  if (offered_by[name, n] == "installed" && !update) return 1000
  # An update takes no package of the system's in the place of the set's own, unless the system is its only source.
  if (update && offered_by[name, n] == "installed") return points + (owner in has_repository)
  return points + ((owner, offered_by[name, n]) in supplies)
}

function choose(name, patterns, owner, base,  n, best, points, choice) {
  for (n = 1; name in offers && n <= offers[name]; n++) {
    points = score(name, n, patterns, owner)
    if (points && points >= best && (base == "" || upstream(offer[name, n]) == base)) { best = points; choice = offer[name, n] }
  }
  return choice
}

function shared_by_all(owner, base,  i) {
  for (i = 1; i <= wants; i++)
    if (in_lockstep(i) && want_set[i] == owner && choose(want_name[i], want_version[i], owner, base) == "") return 0
  return 1
}

function find_step(i,  name, n, best, points) {
  name = want_name[i]
  step[want_set[i]] = ""
  for (n = 1; name in offers && n <= offers[name]; n++) {
    points = score(name, n, want_version[i], want_set[i])
    if (points && points >= best && shared_by_all(want_set[i], upstream(offer[name, n]))) {
      best = points; step[want_set[i]] = upstream(offer[name, n])
    }
  }
}

function report_missing(i,  name, n, list) {
  name = want_name[i]
  for (n = 1; name in offers && n <= offers[name]; n++) if (!listed[name, offer[name, n]]++) list = list " " offer[name, n]
  print "missing", kind[i], name list
}

function decide(name, version, required,  present) {
  if (version == "" || name in decided) return
  decided[name]
  present = has(name, ".")
  print ((required || present) && !(present && index(installed[name] " ", " " version " ")) ? "ask" : "limit"), name, version
}

END {
  for (i = 1; i <= wants; i++) {
    name = want_name[i]
    owner = want_set[i]
    together = in_lockstep(i)
    if (together && !(owner in step)) find_step(i)
    version = together && step[owner] == "" ? "" : choose(name, want_version[i], owner, together ? step[owner] : "")
    if (version == "") report_missing(i)
    else if (kind[i] == "want" || want_version[i] != ".") decide(name, version, 1)
    else if (!has(name, ".")) decide(name, "*", 1)
  }
  for (name in offers) {
    owner = member_of(name)
    for (i = 1; i <= limits; i++) if (name ~ limit_name[i]) decide(name, choose(name, limit_version[i], owner, ""), 0)
    if (owner in step && step[owner] != "") decide(name, choose(name, ".", owner, step[owner]), 0)
    if (promised(name) != "" && choose(name, ".", owner, "") == promised(name)) decide(name, promised(name), 0)
    else if (update && name in recorded_in && recorded_in[name] in release) decide(name, choose(name, ".", recorded_in[name], ""), 0)
    if (name in vendor_build && !(name in decided)) print "limit", name, vendor_build[name]
  }
}
