#!/bin/sh
# Runs the real tests with an empty environment, in a network namespace that has nothing but loopback, so that no
# agent CLI can reach a vendor or find a key. Arguments go to jest.
set -eu
cd "$(dirname "$0")/../.."
tools=$(realpath -m "${TOWPATH_TOOLS:-.tools}")
node=$(command -v node)

for program in unshare ip setpriv; do
  PATH=$PATH:/usr/sbin:/sbin command -v $program >/dev/null && continue
  echo "$program is missing. It comes with the system's util-linux or iproute2 package." >&2
  exit 1
done

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

# Bringing loopback up takes a capability, and bubblewrap refuses to start for an ordinary user who has any.
[ "$(id -u)" = 0 ] && as_user= || as_user="--map-current-user --keep-caps"
# shellcheck disable=SC2016,SC2086
env -i PATH="$(dirname "$node"):/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin" HOME="$home" LANG=C.UTF-8 \
  TOWPATH_TOOLS="$tools" \
  unshare --net $as_user sh -ec 'ip link set lo up; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' sh \
  "$node" --experimental-vm-modules --no-warnings node_modules/jest/bin/jest.js "$@" --selectProjects real
