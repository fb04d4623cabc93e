# Make ctest go on after a failure, print a line for each test, and run only the selected tests.
unset GLOVEBOX_RESULTS
leave_path "$shims/*"
for argument; do
  shift
  case $argument in
  --stop-on-failure | -Q | --quiet) ;;
  *) set -- "$@" "$argument" ;;
  esac
done
if [ -e "$results/ctest.select" ]; then
  : >"$results/ctest-selected"
  set -- "$@" -R "$(cat "$results/ctest.select")" --no-tests=ignore
fi
