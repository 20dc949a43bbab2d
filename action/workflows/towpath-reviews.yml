# Wakes towpath.yml for reviews, as towpath-relay.yml does for pushes. It never takes a runner, and holds no permission.
# It is a file of its own because only a workflow's latest run counts for a check, and a review must not replace that.
name: Towpath relay for reviews

# towpath.yml wakes when a run with the first title ends: for a verdict on a pull request that may have a run, and for
# any text that may begin with a command.
run-name: >-
  ${{
  github.event.review.user.type != 'Bot' && github.event.comment.user.type != 'Bot' && (
    (github.event.review && github.event.review.state != 'commented' && (
      startsWith(github.event.pull_request.head.ref, 'towpath/') ||
      contains(join(github.event.pull_request.labels.*.name, ' '), 'towpath') ||
      contains(github.event.pull_request.body, '<!-- towpath:run -->')
    )) ||
    (startsWith(github.event.comment.body || github.event.review.body, '/') &&
      !startsWith(github.event.comment.body || github.event.review.body, '//')) ||
    startsWith(github.event.comment.body || github.event.review.body, ' /') ||
    startsWith(github.event.comment.body || github.event.review.body, fromJSON('"\uff0f"')) ||
    contains(github.event.comment.body || github.event.review.body, fromJSON('"\n/ask"')) ||
    contains(github.event.comment.body || github.event.review.body, fromJSON('"\n/fix"')) ||
    contains(github.event.comment.body || github.event.review.body, fromJSON('"\n/towpath"'))
  ) && format('Towpath relay {0}', github.event.pull_request.number) || 'Nothing for Towpath'
  }}

on:
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created]
  workflow_call:

permissions: {}

jobs:
  relay:
    name: Relay
    # A workflow needs a job. This one is always skipped, which costs nothing.
    if: github.event_name == 'never'
    runs-on: ubuntu-latest
    steps:
      - run: "true"
