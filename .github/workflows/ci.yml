# This workflow has not been run yet. Only its syntax is checked, by actionlint.
name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    # .ci/run installs Debian 12's packages. The tests' servers keep their files in /dev/shm.
    container:
      image: rust:1.95-bookworm
      options: --init --shm-size=4g
    timeout-minutes: 90
    steps:
      # The whole history, since the last release is built from it.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add clippy rustfmt && git config --global --add safe.directory '*'
      - run: .ci/run
