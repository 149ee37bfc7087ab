name: Check against the vendors

on:
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:
    inputs:
      requests:
        description: Names or globs of requests, between spaces
        default: "*"
      apply:
        description: Install and verify, instead of only planning
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install .
      # A runner promises only 14 GB, and a stack needs room for its download and its files at once.
      - name: Free the disk
        if: inputs.apply
        run: |
          sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /usr/share/swift /opt/hostedtoolcache/CodeQL
          df -h /
      # With exec, a cancellation's signal reaches the script, which then still writes its table.
      - name: Check
        timeout-minutes: 340
        env:
          REQUESTS: ${{ inputs.requests }}
          APPLY: ${{ inputs.apply && '--apply' || '' }}
        run: |
          read -ra names <<<"$REQUESTS"
          exec scripts/check-live ${APPLY:+"$APPLY"} --reports reports -- "${names[@]}" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: reports
