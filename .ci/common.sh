# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# What the checks share. Each runs from the top of the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

# configure_in FOLDER FLAG...: a build with the CPU back end alone.
configure_in() {
  [[ -x configure ]] || autoreconf --install
  mkdir -p "$1"
  (cd "$1" && ../configure --quiet --enable-werror --without-cuda "${@:2}")
}

# make_in FOLDER ARGUMENT...
make_in() {
  make -s -C "$1" -j"$(nproc)" "${@:2}" V=0 AM_V_CC=@ AM_V_CCLD=@
}
