name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  verify:
    name: ClickHouse ${{ matrix.clickhouse }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        clickhouse: ["25.3", "25.8", latest]
    env:
      DAYCLOSE_TEST_IMAGE: clickhouse/clickhouse-server:${{ matrix.clickhouse }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
          cache: maven
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run ${{ github.event_name == 'schedule' && '-Ddayclose.flinkVersions' || '' }}
