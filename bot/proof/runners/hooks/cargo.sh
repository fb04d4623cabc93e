# Make `cargo test` go on after a failure, print a line for each test, and run only the selected tests.
# A selection has a line KIND|TARGET|TEST for each test. With the kind `doc` or `any`, TEST is part of a name.

# Some build scripts run again when PATH changes, so Cargo gets the original.
original_path=$PATH
leave_path "$shims/*"
toolchain=
case ${1:-} in +*) toolchain=$1 && shift ;; esac

# Run Cargo into $log, and print the log. Its first line, which is not printed, says which packages are meant.
logged() {
  printf '%s\n' "glovebox: ${PWD#"$GLOVEBOX_ROOT"}/ $*" | head -n 1 >"$log"
  (unset GLOVEBOX_RESULTS && exec cargo ${toolchain:+"$toolchain"} "$@") >>"$log" 2>&1
  status=$?
  tail -n +2 "$log"
}

# Set $targets to the flags that build only the selected tests, so that another's compile error is no matter.
choose_targets() {
  targets=
  while IFS='|' read -r kind target name; do
    case $kind in
    lib | doc) flag=--$kind ;;
    any) targets= && return ;;
    *) flag=--$kind=$target ;;
    esac
    case "$targets " in *" $flag "*) ;; *) targets="$targets $flag" ;; esac
  done <"$selection"
  case $targets in " --doc") ;; *--doc*) targets= ;; esac
}

# Run a subcommand with $targets, or without them if this copy or package lacks one.
logged_with_targets() {
  subcommand=$1
  shift
  set -f
  # shellcheck disable=SC2086
  logged $subcommand $targets "$@"
  if [ -n "$targets" ] && grep -aqE '^error: (no (\w+ )?targets? (named|found)|target .* requires)' "$log"; then
    # shellcheck disable=SC2086
    logged $subcommand "$@"
  fi
  exit "$status"
}

# Cargo's own options may come before the subcommand.
while :; do
  case ${1:-} in
  -q | --quiet | -v | --verbose | --locked | --frozen | --offline | --color=*) early="${early:-} $1" && shift ;;
  *) break ;;
  esac
done
case " $* " in
*" --no-run "* | *" --list "* | *" --help "* | *" -h "* | *" --message-format"*) runner= ;;
" test "* | " t "*) runner=cargo && shift ;;
" nextest run "* | " nextest r "*) runner=nextest && shift 2 ;;
*) runner= ;;
esac
# shellcheck disable=SC2086
set -- ${early:-} "$@"
if [ -z "$runner" ]; then
  [ "${1:-}" != make ] || PATH=$shims/cargo:$original_path # cargo-make calls Cargo again
  exec cargo ${toolchain:+"$toolchain"} "$@"
fi

# Logs are numbered, since tests that share a name are known by their order.
log=$(mktemp "$results/$runner-$(printf %06d "$(ls "$results" | wc -l)")-XXXXXXXX")
selection=$results/$runner.select
targets=
[ ! -e "$selection" ] || choose_targets
for argument; do
  case ${argument%%=*} in
  --lib | --doc | --bin | --bins | --test | --tests | --bench | --benches | --example | --examples | --all-targets) targets= ;;
  esac
done
export CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false
[ "$runner" = cargo ] || . "$hooks/nextest.sh"

separator=-- skip=
for argument; do
  shift
  case $skip$argument in
  skip*) skip= && continue ;;
  --format) skip=skip && continue ;;
  -q | --quiet | -v | -vv | --verbose | --no-fail-fast | --fail-fast | --format=*) continue ;;
  --nocapture | --no-capture | --show-output) continue ;;
  --exact) [ ! -e "$selection" ] || continue ;;
  --) separator= ;;
  esac
  set -- "$@" "$argument"
done
if [ -e "$selection" ]; then
  set -- "$@" $separator
  grep -qE '^(doc|any)\|' "$selection" || set -- "$@" --exact
  while IFS='|' read -r kind target name; do set -- "$@" "$name"; done <"$selection"
fi
unset RUST_TEST_NOCAPTURE
logged_with_targets test --no-fail-fast "$@"
