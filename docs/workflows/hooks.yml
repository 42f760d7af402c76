# Audits the hooks in each pull request, and every day, since a version can be yanked at any time.
name: Hooks
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * *"
permissions:
  contents: read
  security-events: write
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Install hookpm
        run: pipx install "$HOOKPM_SOURCE"
        env:
          HOOKPM_SOURCE: ${{ vars.HOOKPM_SOURCE }}
      - name: Audit
        env:
          # The rules are in a variable, so that a pull request cannot change them in a file.
          HOOKPM_POLICY: ${{ vars.HOOKPM_POLICY }}
        run: |
          # The runner must not take a package's text for one of its commands.
          pause=$(openssl rand -hex 16)
          echo "::stop-commands::$pause"
          trap 'echo "::$pause::"' EXIT
          exec 2>&1
          if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            hookpm diff HEAD^ --markdown >> "$GITHUB_STEP_SUMMARY" || failed=1
          fi
          printf '%s\n' "$HOOKPM_POLICY" > "$RUNNER_TEMP/policy.toml"
          hookpm audit --policy-file "$RUNNER_TEMP/policy.toml" \
            --sarif-file "$RUNNER_TEMP/hookpm.sarif" || failed=1
          hookpm lint . || failed=1
          exit "${failed:-0}"
      # Remove this step and the security-events permission if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: ${{ runner.temp }}/hookpm.sarif
          category: hookpm
