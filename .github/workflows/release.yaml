# A tag such as v0.1.0 makes a release. docs/releasing.md names the repository's settings that this needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: deploy/release
      - uses: actions/upload-artifact@v7
        with:
          name: macos
          path: target/dist/*.tar.gz
          if-no-files-found: error

  release:
    needs: macos
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      # For signatures without a key.
      id-token: write
    env:
      CLASSNET_REGISTRY: ${{ vars.CLASSNET_REGISTRY }}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/download-artifact@v8
        with:
          name: macos
          path: ${{ runner.temp }}/prebuilt
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Log in to the registry
        if: env.CLASSNET_REGISTRY != ''
        env:
          USERNAME: ${{ vars.CLASSNET_REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.CLASSNET_REGISTRY_PASSWORD || github.token }}
        # crane, cosign and Helm all read Docker's credentials.
        run: docker login "${CLASSNET_REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
      - run: deploy/release
        env:
          CLASSNET_PREBUILT: ${{ runner.temp }}/prebuilt
          CLASSNET_SIGN: keyless
      - run: gh release create "$GITHUB_REF_NAME" target/dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
