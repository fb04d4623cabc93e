# Make `meson test` go on after a failure, print a line for each test, and run only the selected tests.
unset GLOVEBOX_RESULTS
leave_path "$shims/*"
[ "${1:-}" = test ] || exec meson "$@"
shift
skip=
for argument; do
  shift
  case $skip$argument in
  skip*) skip= ;;
  --maxfail | -k) skip=skip ;;
  --maxfail=* | -k[0-9]* | -q | --quiet) ;;
  *) set -- "$@" "$argument" ;;
  esac
done
set -- test --print-errorlogs "$@"
if [ -e "$results/meson.select" ]; then
  # Meson refuses a name that this copy lacks. If it has none of them, all the tests run.
  known=$(meson "$@" --list 2>/dev/null | sed -E 's,^([^ ]+ / |.*:),,')
  while IFS= read -r name; do
    if printf '%s\n' "$known" | grep -qxF -- "$name"; then set -- "$@" ":$name"; fi
  done <"$results/meson.select"
fi
