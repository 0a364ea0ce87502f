# shellcheck shell=bash

# usage: npm_install FOLDER
# Installs what the folder's lock file names, unless that is what is installed.
npm_install() {
  cmp -s "$1/package-lock.json" "$1/node_modules/.installed" && return
  (cd "$1" && npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  cp "$1/package-lock.json" "$1/node_modules/.installed"
}
