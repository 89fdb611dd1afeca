name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-latest
    # Debian has Chromium as a plain package.
    container: rust:bookworm
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      # The container's root does not own the checkout, which git would refuse to read.
      - run: git config --system --add safe.directory '*'
      - run: rustup toolchain install nightly --profile minimal
      - run: .ci/run
