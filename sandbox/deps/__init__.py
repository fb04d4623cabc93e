"""The toolchain and the installed dependencies that a sandbox sees."""
