# shellcheck shell=bash
# A scratch folder that is removed at the end, and what the installation tests share.
# shellcheck source=tools/scripts/packages.sh
source tools/scripts/packages.sh

root=$PWD
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$scratch"' EXIT

# usage: expect WHAT EXPECTED ACTUAL
expect() {
  [ "$2" = "$3" ] || { printf 'FAILED  %s\nexpected: %s\ngot: %s\n' "$1" "$2" "$3" >&2 && exit 1; }
  echo "ok  $1"
}

# Commits the working tree as it stands to a new repository, and prints that one's URL.
publish() {
  local git=(git --git-dir "$scratch/opledger.git" --work-tree "$root" -c user.name=test -c user.email=)
  git init --quiet --bare --initial-branch=main "$scratch/opledger.git" &&
    "${git[@]}" add --all && "${git[@]}" commit --quiet --no-gpg-sign --no-verify -m Test &&
    echo "file://$scratch/opledger.git"
}

# Writes a CMake project of the reservation example, which gets opledger as the manual says under that heading.
# usage: write_project HEADING
write_project() {
  mkdir "$scratch/project"
  cp docs/examples/reservation.cpp "$scratch/project"
  {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(app LANGUAGES CXX)' 'add_executable(app reservation.cpp)'
    sed -n "/^### $1\$/,\$p" docs/install.md | first_block cmake
  } >"$scratch/project/CMakeLists.txt"
}

# usage: expect_one_reservation OUTPUT
expect_one_reservation() {
  expect "the second call is a replay" 1 "$(grep -c '^call_2: .*"replayed":true' <<<"$1")"
  expect "one reservation is made" "The warehouse has 1 reservation." "$(tail -n 1 <<<"$1")"
}

# usage: first_block LANGUAGE <PAGE
first_block() {
  awk -v fence="\`\`\`$1" '$0 == "```" && inside { inside = 0; seen = 1 } inside; $0 == fence && !seen { inside = 1 }'
}
