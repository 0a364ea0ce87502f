# shellcheck shell=bash
# shellcheck source=tools/scripts/packages.sh
source tools/scripts/packages.sh

# Installs what the current folder's lock file names, unless that has been done since it last changed.
install_npm_packages() {
  has_node || { echo "This suite needs npm and Node.js 20." >&2 && return 1; }
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --loglevel=error
}
