# Runs the tests where .ci/run can only have clippy check the code.
name: Platforms
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      # Recorded output is compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - run: rustup update stable --no-self-update
      # The measuring programs need jemalloc and Unix.
      - run: cargo +stable test --locked --no-fail-fast
      - run: cargo +stable test --locked --test adopt
