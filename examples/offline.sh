#!/bin/sh
# Usage: examples/offline.sh COMMAND [ARGUMENT...]
#
# Ray asks the clouds' metadata addresses where it is running whenever it starts. This gives COMMAND
# a private network with nothing in it but loopback, and tells Ray not to ask. It needs Linux,
# `unshare` and `ip`; where it cannot isolate, it fails and COMMAND does not run.
set -eu

if [ "${1-}" = --inside ]; then
    shift
    if [ -n "$(ip -oneline link show up)" ]; then
        echo "offline.sh: this network is not a new, empty one." >&2
        exit 1
    fi
    ip link set dev lo up
    # Not `exec`: as the first process of its namespace, COMMAND would ignore Ctrl-C.
    "$@"
    exit
fi

# Without root, a user namespace grants the right to make the other namespaces.
as_root=$([ "$(id -u)" = 0 ] || echo --map-root-user)
scratch_home=$(mktemp -d)
trap 'rm -rf "$scratch_home"' EXIT
# With a provider named in this file, Ray does not go looking for one.
printf 'provider:\n  type: local\n' >"$scratch_home/ray_bootstrap_config.yaml"

# The process namespace takes Ray's daemons down when COMMAND ends.
env XDG_CACHE_HOME="${XDG_CACHE_HOME:-$HOME/.cache}" HOME="$scratch_home" \
    RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 GLOO_SOCKET_IFNAME=lo \
    unshare $as_root --net --pid --mount-proc --kill-child sh "$0" --inside "$@"
