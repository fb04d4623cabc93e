# Make `go test` run each test binary through go_test.sh, and build only the packages of selected tests.

# Print the selected packages that `./...` would match here.
selected_packages() {
  sed 's/::.*//' "$results/go.select" | sort -u | while IFS= read -r folder; do
    package=$GLOVEBOX_ROOT/$folder
    package=${package%/.}
    case $package/ in "$PWD"/*) ;; *) continue ;; esac
    set -- "$package"/*_test.go
    inner=$package
    while [ "$inner" != "$PWD" ] && [ ! -e "$inner/go.mod" ]; do inner=${inner%/*}; done
    if [ -e "$1" ] && [ "$inner" = "$PWD" ]; then printf '.%s\n' "${package#"$PWD"}"; fi
  done
}

[ "${1:-}" = test ] || return 0
leave_path "$shims/*"
shift
packages=
[ ! -e "$results/go.select" ] || packages=$(selected_packages)
for argument; do
  shift
  case $argument in
  -failfast | --failfast | -failfast=* | --failfast=*) ;;
  ./...)
    set -f
    # shellcheck disable=SC2086 # an import path has no spaces
    set -- "$@" ${packages:-./...}
    ;;
  *) set -- "$@" "$argument" ;;
  esac
done
set -- test -count=1 "-exec=$shims/go-test" "$@"
