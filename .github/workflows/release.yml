name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        include:
          # musl, because a static glibc loads the host's name-service modules, which may not fit it.
          - { platform: linux_amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { platform: darwin_amd64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin_arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: windows_amd64, runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
      AWS_LC_SYS_PREBUILT_NASM: "1"
      # Or the C code is compiled for the runner's own version of macOS.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      CC_x86_64_unknown_linux_musl: musl-gcc
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$CARGO_BUILD_TARGET"
      - run: cargo test --locked --lib --package keelson --package cluster --package tfplugin
      - run: cargo build --locked --release --package keelson
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/${{ matrix.target }}/release/terraform-provider-kubernetes${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: target/binaries
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Try the Linux binary against a cluster
        env:
          KEELSON_RELEASE: ${{ github.workspace }}/target/binaries/linux_amd64/terraform-provider-kubernetes
        run: |
          chmod +x "$KEELSON_RELEASE"
          test "$("$KEELSON_RELEASE" --version)" = "Keelson ${GITHUB_REF_NAME#v}"
          cargo xtask test --test release -- --ignored
      - name: Package and sign
        env:
          # An RSA or DSA key with no passphrase.
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_FINGERPRINT: ${{ vars.GPG_FINGERPRINT }}
        run: |
          for binary in target/binaries/*/*; do
            cargo xtask dist --binary "$binary" --platform "$(basename "$(dirname "$binary")")"
          done
          gpg --batch --import <<< "$GPG_PRIVATE_KEY"
          cargo xtask dist --index-only --sign "$GPG_FINGERPRINT"
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes target/dist/terraform-provider-kubernetes_*
