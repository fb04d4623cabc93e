#!/bin/sh
# `go test -exec` calls this with a package's test binary and its flags, in the package's folder.
results=${GLOVEBOX_RESULTS:-}
case ${results:+$1} in *.test) ;; *) exec "$@" ;; esac
unset GLOVEBOX_RESULTS
GOFLAGS=${GOFLAGS%-count=1 -exec=*}
binary=$1
shift

pattern=.
for argument; do
  shift
  case $argument in
  -test.list*) exec "$binary" "$argument" ;;
  -test.run=*) pattern=${argument#*=} ;;
  -test.failfast*) continue ;;
  esac
  set -- "$@" "$argument"
done

if [ -e "$results/go.select" ]; then
  folder=${PWD#"$GLOVEBOX_ROOT"}
  folder=${folder#/}
  names=
  while IFS= read -r line; do
    case $line in
    "${folder:-.}::") names="$names|.*" ;;
    "${folder:-.}::"*) names="$names|${line##*::}" ;;
    esac
  done <"$results/go.select"
  pattern="^(${names#|})\$"
  set -- "$@" "-test.run=$pattern"
fi

# Logs are numbered, since tests that share a name are known by their order.
log=$(mktemp "$results/go-$(printf %06d "$(ls "$results" | wc -l)")-XXXXXXXX")
echo "$PWD" >"$log"
worst=0
# A panic ends the binary, so run it again on the tests that are left.
for attempt in 1 2 3 4 5 6 7 8 9 10; do
  start=$(($(wc -c <"$log") + 1))
  "$binary" -test.v "$@" >>"$log" 2>&1
  status=$?
  tail -c "+$start" "$log"
  printf '\nglovebox: exit %s\n' "$status" >>"$log"
  [ "$status" != 0 ] || break
  worst=$status
  text=$(tail -c "+$start" "$log" | tr -d '\026')
  if printf '%s\n' "$text" | grep -aqx FAIL || ! printf '%s\n' "$text" | grep -aq '=== RUN'; then break; fi
  [ "$attempt" != 1 ] || left=$("$binary" "-test.list=${pattern%%/*}" 2>/dev/null | grep -aE '^(Test|Example|Fuzz)[^ ]*$')
  over=$(printf '%s\n' "$text" | sed -nE 's/.*--- (PASS|FAIL|SKIP): ([^ \/]+) .*/\2/p')
  case $text in
  *"[recovered"*) crashed= ;; # the test that panicked has a result
  *) crashed=$(printf '%s\n' "$text" | sed -nE 's/.*=== (RUN|CONT|NAME) +([^ \/]+).*/\2/p' | tail -n 1) ;;
  esac
  left=$(printf '%s\n' "$left" | grep -vxF -e "$over" -e "$crashed")
  if [ -z "$left" ]; then
    printf 'FAIL\nglovebox: exit 0\n' >>"$log"
    break
  fi
  set -- "$@" "-test.run=^($(printf '%s' "$left" | tr '\n' '|'))\$"
done
exit "$worst"
