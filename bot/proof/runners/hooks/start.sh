# Sourced before the test command. Each runner's own set-up is added below these lines.

# Put a script in front of PROGRAM, if that is installed. Usage: glovebox_shim PROGRAM HOOK
glovebox_shim() {
  command -v "$1" >/dev/null || return 0
  if [ ! -x "$GLOVEBOX_SHIMS/$1/$1" ]; then
    mkdir -p "$GLOVEBOX_SHIMS/$1"
    # For `python $(which pytest)`, it is Python too: a string, then the last line. The shell takes `""":"` for
    # `:`, and ends in shim.sh.
    cat >"$GLOVEBOX_SHIMS/$1/$1" <<END
#!/bin/sh
""":"
program=$1 hook=$2 hooks='$GLOVEBOX_HOOKS' shims='$GLOVEBOX_SHIMS'
. "\$hooks/shim.sh"
"""
__import__("runpy").run_path("$(command -v "$1")", run_name="__main__")
END
    chmod +x "$GLOVEBOX_SHIMS/$1/$1"
  fi
  PATH="$GLOVEBOX_SHIMS/$1:$PATH"
}

# One failed target must not hide the results of the next.
export MAKEFLAGS="${MAKEFLAGS:-} -k"
