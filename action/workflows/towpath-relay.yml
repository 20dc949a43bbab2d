# These events run the pull request's own copy of this file, so it holds no permission and no secret, and checks
# nothing out. Its only effect is to finish, which wakes towpath.yml on the default branch.
name: Towpath relay
run-name: "Towpath relay ${{ github.event.pull_request.number }}"

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, closed, labeled, unlabeled]
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created]
  merge_group:

permissions: {}

jobs:
  relay:
    name: Wake Towpath
    # A review that decides nothing, and a comment on the diff, pass only if they may begin with a command.
    if: >-
      github.event.review.user.type != 'Bot' && github.event.comment.user.type != 'Bot' &&
      ((github.event.review.state != 'commented' && !github.event.comment) ||
        (startsWith(github.event.comment.body || github.event.review.body, '/') &&
          !startsWith(github.event.comment.body || github.event.review.body, '//')) ||
        startsWith(github.event.comment.body || github.event.review.body, ' /') ||
        startsWith(github.event.comment.body || github.event.review.body, fromJSON('"\uff0f"')) ||
        contains(github.event.comment.body || github.event.review.body, fromJSON('"\n/ask"')) ||
        contains(github.event.comment.body || github.event.review.body, fromJSON('"\n/fix"')) ||
        contains(github.event.comment.body || github.event.review.body, fromJSON('"\n/towpath"'))) &&
      (github.event.action != 'edited' || github.event.changes.base) &&
      (!github.event.label || startsWith(github.event.label.name, 'towpath'))
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: "true"
