#!/bin/sh
# check-programs.sh FOLDER [FLAG...]
#
# Compiles each FOLDER/*.json as far as the graph, and matches the diagnostics and the IR with the
# CHECK comments in that file. A program must be refused exactly if they expect an error.

cd "$1" || exit 1
shift
result=0
for program in *.json; do
  expected=0
  grep -q 'CHECK.*error:' "$program" && expected=1
  ingot compile "$program" --emit graph -o - "$@" >"$program.out" 2>&1
  status=$?
  if [ "$status" -ne "$expected" ]; then
    echo "$program: exit status $status, but $expected was expected"
    cat "$program.out"
    result=1
  fi
  FileCheck "$program" --input-file "$program.out" || result=1
done
exit "$result"
