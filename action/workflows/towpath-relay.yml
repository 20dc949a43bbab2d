# Passes the check `towpath` on a pull request without a run, and wakes towpath.yml for one that may have a run.
# It never takes a runner. These events run the pull request's own copy of this file, so it holds no permission.
name: Towpath relay

# towpath.yml wakes when a run with the first title ends. Of labels and edits, only those that matter to a run get it.
run-name: >-
  ${{
  (github.event.merge_group ||
    contains(github.event.label.name, 'towpath') ||
    (github.event.changes.body &&
      contains(github.event.changes.body.from, '<!-- towpath:run -->') !=
      contains(github.event.pull_request.body, '<!-- towpath:run -->')) ||
    (!github.event.label && (github.event.action != 'edited' || github.event.changes.base) && (
      startsWith(github.event.pull_request.head.ref, 'towpath/') ||
      contains(join(github.event.pull_request.labels.*.name, ' '), 'towpath') ||
      contains(github.event.pull_request.body, '<!-- towpath:run -->') ||
      (github.event.pull_request.head.repo.full_name != github.repository && !github.event.repository.private &&
        github.event.action != 'closed')
    ))
  ) && format('Towpath relay {0}', github.event.pull_request.number) || 'Nothing for Towpath'
  }}

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, closed, labeled, unlabeled]
  merge_group:

permissions: {}

jobs:
  # Skipped, this job is the check `towpath`, and GitHub counts that as a pass. Otherwise it takes the called job's
  # name, and `towpath` is missing until towpath.yml has reported it. So never narrow this condition.
  # A stranger's fork could be at a run's commit, so it gets no pass here. A public repository's minutes are free.
  towpath:
    if: >-
      github.event.merge_group ||
      startsWith(github.event.pull_request.head.ref, 'towpath/') ||
      contains(join(github.event.pull_request.labels.*.name, ' '), 'towpath') ||
      contains(github.event.label.name, 'towpath') ||
      contains(github.event.pull_request.body, '<!-- towpath:run -->') ||
      contains(github.event.changes.body.from, '<!-- towpath:run -->') ||
      (github.event.pull_request.head.repo.full_name != github.repository && !github.event.repository.private)
    uses: ./.github/workflows/towpath-reviews.yml
