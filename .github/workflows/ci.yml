name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      # slurmctld listens on the address of the machine's name, and the test starts it only on loopback.
      - run: sudo sed -i "1i 127.0.0.1 $(hostname)" /etc/hosts
      - run: .ci/run

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci && npm pack
      - run: gh release create "$GITHUB_REF_NAME" rackmap-*.tgz --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
