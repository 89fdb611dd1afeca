name: Long runs

on:
  schedule:
    - cron: "17 2 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The script names its own parts, so a new one needs no entry here.
  list:
    runs-on: ubuntu-latest
    outputs:
      parts: ${{ steps.list.outputs.parts }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        shell: bash
        run: |
          parts=$(.ci/long --list | jq --compact-output --raw-input --null-input '[inputs]')
          echo "parts=$parts" >>"$GITHUB_OUTPUT"

  run:
    needs: list
    runs-on: ubuntu-latest
    container: rust:bookworm
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        part: ${{ fromJSON(needs.list.outputs.parts) }}
    steps:
      - uses: actions/checkout@v4
      # The container's root does not own the checkout, which git would refuse to read.
      - run: git config --system --add safe.directory '*'
      - run: rustup toolchain install nightly --profile minimal
      - run: .ci/long ${{ matrix.part }}
      - uses: actions/upload-artifact@v4
        if: failure() && matrix.part == 'fuzz'
        with:
          name: fuzz-artifacts
          path: fuzz/artifacts
