# Attaches a prebuilt command to the release of each tag vX.Y.Z, under the names that cargo-binstall
# looks for by default.
name: Release
on:
  push:
    tags: ["v[0-9]+.*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install stable --no-self-update --target "$TARGET"
      - name: Check that the tag is the version
        run: |
          id=$(cargo +stable pkgid -p cargo-testb)
          test "v${id##*@}" = "$GITHUB_REF_NAME"
      - name: Build and pack
        run: |
          cargo +stable install --locked --path testing-b/cli --target "$TARGET" --root target/installed
          folder=cargo-testb-$TARGET
          mv target/installed/bin "$folder"
          cp LICENSE-* "$folder"
          tar -czf "$folder.tgz" "$folder"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: cargo-testb-*.tgz
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./*.tgz --verify-tag --notes "CHANGELOG.md has the steps for upgrading."
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
