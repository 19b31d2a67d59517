name: Review
on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  review:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.TROUPE_REPOSITORY }}
          ref: ${{ vars.TROUPE_COMMIT }}
          path: troupe
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          path: code
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci && npm link
        working-directory: troupe
      - uses: actions/cache/restore@v4
        with:
          path: ~/.troupe/reviews
          key: troupe-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: troupe-
      - name: Review
        id: review
        working-directory: code
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          troupe review --model anthropic/claude-sonnet-5 --max-cost 5 --timeout 20m --fail-on high \
            --report ../review.sarif --output-format markdown >> "$GITHUB_STEP_SUMMARY" || failed=1
          echo "complete=$(jq '.runs[0].invocations[0].executionSuccessful' ../review.sarif)" >> "$GITHUB_OUTPUT"
          exit "${failed:-0}"
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ~/.troupe/reviews
          key: troupe-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() && steps.review.outputs.complete == 'true' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: review.sarif
          checkout_path: ${{ github.workspace }}/code
