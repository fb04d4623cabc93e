# Sourced by each shim, with $program, $hook, $hooks and $shims set.

# Remove the folders that match a pattern from PATH.
leave_path() {
  rest="$PATH:" PATH=
  while [ -n "$rest" ]; do
    # shellcheck disable=SC2254
    case ${rest%%:*} in $1) ;; *) PATH="$PATH${rest%%:*}:" ;; esac
    rest=${rest#*:}
  done
  PATH=${PATH%:}
}

# Otherwise a version manager's own shim, which also searches PATH, could call this one again.
leave_path "$shims/$program"
results=${GLOVEBOX_RESULTS:-}
if [ -n "$results" ]; then
  . "$hooks/$hook"
fi
exec "$program" "$@"
