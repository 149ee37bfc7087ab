# Prints a source file (format: list, sources or repo) with its rival entries disabled.
# Exits 1 when there were any.

function rival(line,  words, count, url, i, j) {
  if (format != "repo") sub(/#.*/, "", line)
  # These brackets hold apt's options. Any others hold an IPv6 address.
  sub(/^[ \t]*deb(-src)?[ \t]*\[[^]]*\]/, "", line)
  count = split(line, words, /[ \t\r=,]+/)
  for (i = 1; i <= count; i++) {
    url = words[i]
    if (!sub(/^[a-z+]*:\/*([^\/]*@)?/, "", url)) continue
    sub(/\/*$/, "", url)
    if (index(" " ENVIRON["GP_URLS"] " ", " " url " ") && url != "") return 1
    for (j = 1; j <= parts; j++) if (index(url "/", part[j])) return 1
  }
  return 0
}

function flush(  i) {
  if (found && !disabled) changed = 1
  for (i = 1; i <= lines; i++) {
    if (!found || disabled) print entry[i]
    else if (format != "repo") print (entry[i] ~ /^[ \t\r]*(#|$)/ ? "" : "# disabled by gpuprov: ") entry[i]
    else if (i == 1) print entry[i] "\n# disabled by gpuprov\nenabled=0"
    else if (entry[i] !~ /^enabled[ \t]*=/) print entry[i]
  }
  lines = found = disabled = 0
}

BEGIN { parts = split(ENVIRON["GP_PARTS"], part, " ") }
format == "list" || (format == "repo" ? /^\[/ : /^[ \t\r]*$/) { flush() }
{ entry[++lines] = $0 }
/^[ \t]*[#;]/ { next }
/^[^ \t]/ { field = tolower($0) }
tolower($0) ~ /^enabled[ \t]*[=:][ \t]*(0|no|false|off)/ { disabled = 1 }
(format == "list" || field ~ /^(uris|baseurl)/) && rival($0) { found = 1 }
END { flush(); exit changed }
