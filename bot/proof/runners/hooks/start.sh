# Sourced before the test command. Each runner's own set-up is added below these lines.

# Put a script in front of PROGRAM, if that is installed. Usage: glovebox_shim PROGRAM HOOK
glovebox_shim() {
  command -v "$1" >/dev/null || return 0
  if [ ! -x "$GLOVEBOX_SHIMS/$1/$1" ]; then
    mkdir -p "$GLOVEBOX_SHIMS/$1"
    printf "#!/bin/sh\nprogram=%s hook=%s hooks='%s' shims='%s'\n. \"\$hooks/shim.sh\"\n" \
      "$1" "$2" "$GLOVEBOX_HOOKS" "$GLOVEBOX_SHIMS" >"$GLOVEBOX_SHIMS/$1/$1"
    chmod +x "$GLOVEBOX_SHIMS/$1/$1"
  fi
  PATH="$GLOVEBOX_SHIMS/$1:$PATH"
}

# One failed target must not hide the results of the next.
export MAKEFLAGS="${MAKEFLAGS:-} -k"
