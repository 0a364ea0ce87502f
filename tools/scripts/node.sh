# shellcheck shell=bash
# Node.js and npm packages, for the console and the suites that use vendors' SDKs. Source it from the project's root.

conda_node=$PWD/build/node

# Puts Node.js 20 on PATH if it can. Debian 12's is older, so it comes from conda-forge where micromamba is installed.
find_node() {
  ! { command -v npm >/dev/null && [ "$(node -p 'parseInt(process.versions.node)')" -ge 20 ]; } || return 0
  if [ ! -x "$conda_node/bin/npm" ]; then
    command -v micromamba >/dev/null || return 1
    micromamba create -q -y -p "$conda_node" -c conda-forge nodejs=20 >&2 || exit
  fi
  PATH=$conda_node/bin:$PATH
}

# Status 77 tells `tools/dev` that the suite did not run.
need_node() {
  find_node || { echo "This needs npm and Node.js 20, or micromamba to install them." >&2 && exit 77; }
}

# Installs what the folder's lock file names, unless that is what is installed.
# usage: npm_install FOLDER
npm_install() {
  need_node
  cmp -s "$1/package-lock.json" "$1/node_modules/.installed" && return
  (cd "$1" && npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  cp "$1/package-lock.json" "$1/node_modules/.installed"
}
