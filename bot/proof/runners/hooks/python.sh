# Restore the hooks if a Makefile or a script has replaced PYTHONPATH.
case ":${PYTHONPATH:-}:" in
*":$hooks/python.zip:"*) ;;
*) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$hooks/python.zip" ;;
esac
