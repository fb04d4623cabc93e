# Restore node.cjs if a script has replaced NODE_OPTIONS, and add a reporter to `node --test`.
case ${NODE_OPTIONS:-} in
*"$hooks/node.cjs"*) ;;
*) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require $hooks/node.cjs" ;;
esac

case ${1:-} in -* | */tsx) ;; *) return 0 ;; esac
case " $* " in *" --test "*) ;; *) return 0 ;; esac
case $(NODE_OPTIONS='' node --version) in v1[0-7].* | v18.?.* | v18.1[0-4].*) return 0 ;; esac # no reporters yet

# Node pairs reporters with destinations by their order, and fails unless there are as many of each.
case " $* $NODE_OPTIONS" in
*" --test-reporter-destination"*) console= ;;
*" --test-reporter"*) console=--test-reporter-destination=stdout ;;
*) console="--test-reporter=spec --test-reporter-destination=stdout" ;;
esac
pattern=
[ ! -e "$results/node.select" ] || IFS= read -r pattern <"$results/node.select"
for argument; do
  shift
  set -- "$@" "$argument"
  if [ "$argument" = --test ]; then
    # shellcheck disable=SC2086
    set -- "$@" "--test-reporter=$hooks/node_reporter.cjs" --test-reporter-destination=stdout $console \
      ${pattern:+"--test-name-pattern=$pattern"}
  fi
done
export GLOVEBOX_NODE_RESULTS="$results"
unset GLOVEBOX_RESULTS
leave_path "$shims/*"
