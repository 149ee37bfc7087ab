#!/bin/sh
# Written by gpuprov. Links a cuDNN into each toolkit, where nvcc and the toolkit's module find it first.
#   link-cudnn [--check] 'HOME,ROOT,MAJOR...'
# ROOT is where the packages are unpacked, or empty for the installed ones. Links of earlier runs are removed.
set -eu
record=/var/lib/gpuprov/cudnn-links
check=
[ "${1-}" != --check ] || { check=yes && shift; }

# DIRECTORY NAME TARGET. A file that someone else has put there stays.
row() {
  directory=$(readlink -e "$1") || return 0
  if [ -e "$directory/$2" ] && ! { [ -h "$directory/$2" ] && grep -qsF "$directory/$2	" $record; }; then return; fi
  printf '%s\t%s\n' "$directory/$2" "$3"
}

# The names without a version are those that the packages' scripts would have made.
rows_of() {
  for file in "$2"/usr/lib/*-linux-gnu/libcudnn*.so."$3" "$2"/usr/lib64/libcudnn*.so."$3"; do
    [ -e "$file" ] || continue
    name=${file##*/}
    row "$1/lib64" "$name" "$file"
    row "$1/lib64" "${name%.*}" "$file"
  done
  [ -z "$2" ] || for file in "$2"/usr/include/*-linux-gnu/cudnn*.h "$2"/usr/include/cudnn*.h; do
    name=$(basename "$file" .h)
    [ ! -f "$file" ] || row "$1/include" "${name%_v"$3"}.h" "$file"
  done
}

wanted=$(for toolkit in ${1-}; do
  echo "$toolkit" | { IFS=, read -r home root major && rows_of "$home" "$root" "$major"; }
done | awk -F '\t' '!seen[$1]++')

if [ -n "$check" ]; then
  [ "$wanted" = "$(cat $record)" ]
  while IFS='	' read -r link target; do [ "$(readlink "$link")" = "$target" ]; done <$record
  exit
fi

[ ! -f $record ] || while IFS='	' read -r link target; do
  [ "$(readlink "$link")" = "$target" ] || continue
  rm "$link"
  # The links may be all that is left of a toolkit.
  rmdir -p "${link%/*}" 2>/dev/null || :
done <$record
printf '%s\n' "$wanted" | sed '/^$/d' >$record.new && sync $record.new && mv $record.new $record
while IFS='	' read -r link target; do mkdir -p "${link%/*}" && ln -sfn "$target" "$link"; done <$record
