# The manifest from which `towpath serve` registers the App. Later edits do not change a registered App.
# It adds `url`, the homepage that GitHub requires, from the server's own address.
# GitHub's form lets you change the name, which must be unique.
name: Towpath
description: Takes a labelled issue through a spec-driven workflow on a pull request.
public: false

default_events:
  - check_run # the Approve and Reject buttons
  - check_suite # the end of CI that is not Actions
  - issue_comment
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - pull_request_review_comment # /ask and /fix in review threads
  - status # the end of CI that reports by commit status
  - workflow_run # the end of CI, and of Towpath's own jobs

default_permissions:
  actions: write # start the job, and see whether one is alive
  checks: write # publish the gates and the roll-up
  contents: write # push the work branch and the hidden branch
  issues: write # comment, react and label
  members: read # teams as approvers and reviewers
  merge_queues: read # hear of merge groups
  metadata: read # look up people's permissions
  pull_requests: write # open the pull request and request reviews
  statuses: read # see whether the project's own CI has passed
