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
      - name: Fetch the Helm that each archive carries
        env:
          HELM_VERSION: 3.19.0
        run: |
          mkdir target/helm && cd target/helm
          while read -r checksum file; do
            curl --fail --silent --show-error --output "$file" "https://get.helm.sh/helm-v$HELM_VERSION-$file"
            sha256sum --check <<< "$checksum  $file"
          done <<'END'
          a7f81ce08007091b86d8bd696eb4d86b8d0f2e1b9f6c714be62f82f96a594496 linux-amd64.tar.gz
          440cf7add0aee27ebc93fada965523c1dc2e0ab340d4348da2215737fc0d76ad linux-arm64.tar.gz
          09a108c0abda42e45af172be65c49125354bf7cd178dbe10435e94540e49c7b9 darwin-amd64.tar.gz
          31513e1193da4eb4ae042eb5f98ef9aca7890cfa136f4707c8d4f70e2115bef6 darwin-arm64.tar.gz
          6488630c2e5d5945ed990fa02fd9e99f9c6792cdbcd79eb264b6cfb90179d2d1 windows-amd64.zip
          END
          for archive in ./*.tar.gz; do tar --extract --file "$archive"; done
          unzip windows-amd64.zip
      - name: Package and sign
        env:
          # An RSA or DSA key with no passphrase.
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_FINGERPRINT: ${{ vars.GPG_FINGERPRINT }}
        run: |
          for binary in target/binaries/*/*; do
            platform="$(basename "$(dirname "$binary")")"
            cargo xtask dist --binary "$binary" --platform "$platform" --helm "target/helm/${platform/_/-}"/helm*
          done
          gpg --batch --import <<< "$GPG_PRIVATE_KEY"
          cargo xtask dist --index-only --sign "$GPG_FINGERPRINT"
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes target/dist/terraform-provider-* target/dist/*/terraform-provider-*
