# A ready sandbox image: a shell, git, Python, Node and a C toolchain. Off Linux it is the default.
# To add to it, build with --build-arg PACKAGES="...", or start your own image from it.
ARG BASE=debian:stable-slim
FROM ${BASE}

ARG PACKAGES="build-essential ca-certificates nodejs npm procps python-is-python3 python3-pip python3-venv"
# Off Linux, the worker runs on this image's python3.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends git python3 ${PACKAGES} \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home sandbox

ENV LANG=C.UTF-8
USER 10001:10001
CMD ["bash"]
