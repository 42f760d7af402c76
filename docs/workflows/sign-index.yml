# Renews the signature of an index that is kept in this repository.
name: Sign the index
on:
  schedule:
    - cron: "23 3 * * 1,4"
  workflow_dispatch:
permissions:
  contents: write
concurrency: sign-index
jobs:
  sign:
    runs-on: ubuntu-latest
    env:
      INDEX: public
    steps:
      - uses: actions/checkout@v6
      - name: Install hookpm
        run: pipx install "$HOOKPM_SOURCE"
        env:
          HOOKPM_SOURCE: ${{ vars.HOOKPM_SOURCE }}
      - name: Sign
        env:
          HOOKPM_SIGNING_KEY: ${{ secrets.HOOKPM_SIGNING_KEY }}
        run: |
          key=$(mktemp)
          trap 'rm -f "$key"' EXIT
          printf '%s\n' "$HOOKPM_SIGNING_KEY" > "$key"
          hookpm sign "$key" --index "$INDEX"
      - name: Push
        run: |
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message "Renew the index's signature" "$INDEX/signed/root"
          git push
      # A push with the job's token starts no other workflow. Upload signed/root to the server here.
