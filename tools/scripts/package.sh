# shellcheck shell=bash
build opledger
tools/packaging/assemble build dist
