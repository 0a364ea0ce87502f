# shellcheck shell=bash
# Installs the client as npm would publish it, beside the frameworks that it is tested in, and goes to that folder.
# shellcheck source=tools/scripts/node.sh
source tools/scripts/node.sh

client=$PWD/tools/clients/typescript
npm_install "$client"
cd tests/typescript || exit
npm_install .
rm -rf "$client/dist" node_modules/opledger
mkdir node_modules/opledger
npm pack --loglevel=error --ignore-scripts=false --pack-destination node_modules/opledger "$client" >&2
tar -xzf node_modules/opledger/opledger-*.tgz -C node_modules/opledger --strip-components=1
