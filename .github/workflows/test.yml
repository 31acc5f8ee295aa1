name: test

on:
  push:
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  make:
    name: make ${{ matrix.goal }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        goal: [lint, test PG_MAJOR=18, test PG_MAJOR=15, test-release]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: actions/cache@v4
        with:
          path: |
            /var/cache/clocksweep_batch/downloads
            /var/cache/clocksweep_batch/servers
          key: ${{ matrix.goal }}-${{ hashFiles('patches/**', 'scripts/build-postgres', 'scripts/fetch') }}
      - if: matrix.goal == 'lint'
        uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - if: matrix.goal == 'lint'
        run: CGO_ENABLED=0 GOBIN=/usr/local/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - run: make ${{ matrix.goal }}

  # Rebuilding Debian's server is too slow for every push.
  packages:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --privileged
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make test-packages
