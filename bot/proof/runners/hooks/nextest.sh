# Sourced by cargo.sh for `cargo nextest run`, with the arguments that follow those words.
skip=
for argument; do
  shift
  case $skip$argument in
  skip*) skip= ;;
  --max-fail | --status-level | --failure-output | --success-output) skip=skip ;;
  --max-fail=* | --status-level=* | --failure-output=* | --success-output=*) ;;
  --fail-fast | --ff | --no-fail-fast | --nff | --no-capture | --nocapture) ;;
  *) set -- "$@" "$argument" ;;
  esac
done
if [ -e "$selection" ]; then
  filter='none()'
  while IFS='|' read -r kind target name; do
    case $kind in
    any) filter="$filter | test(~$name)" ;;
    *) filter="$filter | test(=$name)" ;;
    esac
  done <"$selection"
  set -- -E "$filter" "$@"
  export NEXTEST_NO_TESTS=pass
fi
logged_with_targets "nextest run" --no-fail-fast --status-level=skip --failure-output=immediate \
  --success-output=never "$@"
