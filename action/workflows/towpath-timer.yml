# Wakes runs that wait for other runs, for the daily cost cap or for GitHub's hourly limit.
# Towpath enables this workflow while something waits and disables it afterwards, so an idle repository pays nothing.
name: Towpath timer

on:
  schedule:
    - cron: "7,37 * * * *"

permissions: {}

jobs:
  timer:
    name: Wake Towpath
    runs-on: ubuntu-slim
    timeout-minutes: 2
    permissions:
      actions: write # start towpath.yml
    steps:
      # A refusal, as at the hourly limit, is left to the next time.
      - run: >-
          curl --silent --show-error --header "Authorization: Bearer $TOKEN" --header "Content-Type: application/json"
          --data "$BODY" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/workflows/towpath.yml/dispatches"
        env:
          TOKEN: ${{ github.token }}
          BODY: '{"ref": ${{ toJSON(github.ref) }}, "inputs": {"number": "queue"}}'
