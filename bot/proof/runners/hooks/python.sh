# Restore the hooks if a Makefile or a script has replaced PYTHONPATH. They come first, for sitecustomize.
case ${PYTHONPATH:-} in
"$hooks/python.zip"*) ;;
*) export PYTHONPATH="$hooks/python.zip${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
