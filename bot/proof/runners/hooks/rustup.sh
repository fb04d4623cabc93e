# A script may install its toolchain before it tests. With no network that fails, even if nothing is missing.

if [ -n "${CARGO_NET_OFFLINE:-}" ]; then
  case "${1:-} ${2:-}" in
  "toolchain install" | "toolchain add" | "install "* | "update "*)
    for name; do
      rustup toolchain list | cut -d" " -f1 | sed 'p; s/-[^-]*-unknown-.*//' | grep -qxF -e "$name" && exit 0
    done
    ;;
  esac
fi
