#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, and upgrades nothing.
set -euo pipefail

if ! command -v dpkg-query >/dev/null; then
  echo "This is not a Debian system, so these are assumed to be there: $*" >&2
  exit 0
fi

missing=()
for package in "$@"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
  as_root=(sudo)
  if ! command -v sudo >/dev/null || ! sudo true; then
    echo "Going on without these packages. If CMake misses one, run as root: apt-get install ${missing[*]}" >&2
    exit 0
  fi
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
if [[ $(apt-get install --simulate --no-install-recommends --no-upgrade "${missing[@]}") == *"Inst libc6 ["* ]]; then
  echo "These would bring in Debian's update of the C library, which is your choice to make." \
    "Run 'apt-get install libc6-dev' as root, and then this again." >&2
  exit 1
fi
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends --no-upgrade \
  "${missing[@]}" >/dev/null
