# Restore the hooks if a Makefile or a script has replaced PYTHONPATH. They come first, for sitecustomize.
case ${PYTHONPATH:-} in
"$hooks/python.zip"*) ;;
*) export PYTHONPATH="$hooks/python.zip${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
if [ -n "${PYTEST_DISABLE_PLUGIN_AUTOLOAD:-}" ]; then
  export PYTEST_ADDOPTS="${PYTEST_ADDOPTS:-} -p glovebox_pytest"
fi
