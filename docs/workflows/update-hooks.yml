# Keeps one pull request open with the hook packages' updates. It runs none of their code.
name: Update hooks
on:
  schedule:
    - cron: "47 4 * * 1-5"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: update-hooks
jobs:
  update:
    runs-on: ubuntu-latest
    env:
      BRANCH: hookpm/update
      TITLE: Update the agent hooks
    steps:
      - uses: actions/checkout@v6
        with:
          token: ${{ secrets.HOOKPM_PR_TOKEN || github.token }}
      - name: Install hookpm
        run: pipx install "$HOOKPM_SOURCE"
        env:
          HOOKPM_SOURCE: ${{ vars.HOOKPM_SOURCE }}
      - name: Update
        run: |
          # The runner must not take a package's text for one of its commands.
          pause=$(openssl rand -hex 16)
          echo "::stop-commands::$pause"
          trap 'cat "$RUNNER_TEMP/log"; echo "::$pause::"' EXIT
          exec 2> "$RUNNER_TEMP/log"
          hookpm update --yes
          # A package's text reaches the body only through files, and only inside code blocks.
          # GitHub refuses a body of over 65,536 characters.
          {
            grep -m 6 -o '^warning: .\{0,800\}' "$RUNNER_TEMP/log" | sed 's/^/    /' || true
            echo
            hookpm diff --markdown --max-bytes 60000
          } > "$RUNNER_TEMP/body.md"
      - name: Open or refresh the pull request
        env:
          GH_TOKEN: ${{ secrets.HOOKPM_PR_TOKEN || github.token }}
        run: |
          git add --all
          if git diff --cached --quiet; then exit 0; fi
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message "$TITLE"
          git push --force origin "HEAD:refs/heads/$BRANCH"
          number=$(gh pr list --head "$BRANCH" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "$TITLE" \
              --body-file "$RUNNER_TEMP/body.md"
          fi
