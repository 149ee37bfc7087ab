# Prints the lines of the sets' records as rows, for a package manager's program that follows this one.

FILENAME ~ /\/sets\// { set = FILENAME; sub(/.*\//, "", set); print "record", set, $0; next }
