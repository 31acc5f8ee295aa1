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
  # The slow steps run only on the schedule, or on request.
  list:
    runs-on: ubuntu-latest
    outputs:
      jobs: ${{ steps.read.outputs.jobs }}
    steps:
      - uses: actions/checkout@v6
      - id: read
        env:
          WHEN: ${{ contains('schedule workflow_dispatch', github.event_name) && 'push|hosted|weekly' || 'push|hosted' }}
        run: |
          jq -nRr '[inputs | capture("^(\(env.WHEN)) +(?<on>[^ ]+) +(?<goal>.*)")
                    | {goal, runner: ("ubuntu-24.04", (select(.on == "all") | "ubuntu-24.04-arm"))}]
                   | "jobs=\(tojson)"' .ci/steps >>"$GITHUB_OUTPUT"

  make:
    name: make ${{ matrix.goal }} (${{ matrix.runner }})
    needs: list
    runs-on: ${{ matrix.runner }}
    container:
      image: debian:12
      options: --init --privileged # for the throw-away root and the NUMA calls
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.list.outputs.jobs) }}
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # test-release builds the earlier releases
      - run: git config --global --add safe.directory "$PWD"
      - uses: actions/cache@v5
        with:
          path: |
            /var/cache/clocksweep_batch/downloads
            /var/cache/clocksweep_batch/servers
          key: ${{ runner.arch }}-${{ strategy.job-index }}-${{ hashFiles('.ci/steps', 'patches/**', 'scripts/lib/build-postgres', 'scripts/lib/fetch') }}
      - if: matrix.goal == 'lint'
        uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - if: matrix.goal == 'lint'
        run: CGO_ENABLED=0 GOBIN=/usr/local/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - if: matrix.goal == 'test-stock'
        uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: make ${{ matrix.goal }}
