# These events run the pull request's own copy of this file, so it holds no permission and no secret, and checks
# nothing out. Its only effect is to finish, which wakes towpath.yml on the default branch.
name: Towpath relay
run-name: "Towpath relay ${{ github.event.pull_request.number }}"

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, closed, labeled, unlabeled]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

permissions: {}

jobs:
  relay:
    name: Wake Towpath
    if: >-
      github.event.review.state != 'commented' && github.event.review.user.type != 'Bot' &&
      (github.event.action != 'edited' || github.event.changes.base) &&
      (!github.event.label || startsWith(github.event.label.name, 'towpath'))
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: "true"
