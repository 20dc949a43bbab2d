# Towpath's working job. Every trigger here runs this file as it stands on the default branch.
name: Towpath

# workflow_run only says "look again": the job reads nothing from a relay and checks out no pull request.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [labeled, unlabeled, closed]
  issue_comment:
    types: [created]
  workflow_run:
    # Your own CI workflows belong here too, so that Towpath hears when they fail on its branches.
    workflows: [Towpath relay for reviews, Towpath relay]
    types: [completed]
  check_suite:
    types: [completed]
  status:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:
    inputs:
      number:
        description: Issue or pull request to bring up to date. Leave both fields empty to sweep all of them.
        required: false
      task:
        description: Name of an entry under `tasks` in .github/towpath.yml to start.
        required: false

permissions: {}

jobs:
  towpath:
    name: Work
    # A rough filter, so that ordinary comments and labels start no runner. The action decides what is a command.
    # A comment passes when it starts with a slash, or starts with any kind of blank and holds one.
    # So do a misplaced decision, and a numbered reply where a run may have asked questions.
    if: >-
      (github.event_name == 'issues' && (
        startsWith(github.event.label.name, 'towpath') ||
        (github.event.action == 'closed' && contains(join(github.event.issue.labels.*.name, ' '), 'towpath'))
      )) ||
      (github.event_name == 'issue_comment' && github.event.comment.user.type != 'Bot' && (
        startsWith(github.event.comment.body, '/') ||
        startsWith(github.event.comment.body, fromJSON('"\uff0f"')) ||
        ((github.event.issue.user.login == 'github-actions[bot]' ||
          contains(join(github.event.issue.labels.*.name, ' '), 'towpath')) &&
          !contains(github.event.comment.body, '```') && (
          startsWith(github.event.comment.body, '`/') ||
          contains(github.event.comment.body, fromJSON('"\n/approve"')) ||
          contains(github.event.comment.body, fromJSON('"\n/revise"')) ||
          contains(github.event.comment.body, fromJSON('"\n/answer"')) ||
          (startsWith(github.event.comment.body, '1') && !startsWith(github.event.comment.body, '10')) ||
          github.event.comment.body == 'recommended'
        )) ||
        (startsWith(github.event.comment.body, '>') && (
          contains(github.event.comment.body, fromJSON('"\n/"')) ||
          contains(github.event.comment.body, fromJSON('"\n\uff0f"'))
        )) ||
        ((contains(github.event.comment.body, '/') || contains(github.event.comment.body, fromJSON('"\uff0f"'))) && (
          startsWith(github.event.comment.body, ' ') ||
          (startsWith(toJSON(github.event.comment.body), '"\') && !startsWith(github.event.comment.body, '"')) ||
          (github.event.comment.body >= fromJSON('"\u2000"') && github.event.comment.body < fromJSON('"\u200c"')) ||
          (github.event.comment.body >= fromJSON('"\u2028"') && github.event.comment.body < fromJSON('"\u2030"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u00a0"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u1680"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u205f"')) ||
          startsWith(github.event.comment.body, fromJSON('"\u3000"')) ||
          startsWith(github.event.comment.body, fromJSON('"\ufeff"'))
        ))
      )) ||
      (startsWith(github.event.workflow.name, 'Towpath relay') && github.event.workflow_run.conclusion != 'action_required' &&
        startsWith(github.event.workflow_run.display_title, 'Towpath relay')) ||
      (!startsWith(github.event.workflow.name, 'Towpath relay') &&
        startsWith(github.event.workflow_run.head_branch, 'towpath/')) ||
      startsWith(github.event.check_suite.head_branch, 'towpath/') ||
      (github.event_name == 'status' && github.event.state != 'pending' &&
        github.event.context != 'towpath' && !startsWith(github.event.context, 'towpath/') &&
        contains(join(github.event.branches.*.name, ' '), 'towpath/') &&
        contains(github.event.branches.*.commit.sha, github.event.sha) &&
        !contains(github.event.branches.*.name, github.event.repository.default_branch)) ||
      (github.event_name == 'workflow_dispatch' && github.ref_name == github.event.repository.default_branch) ||
      github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 360
    cache-mode: read
    permissions:
      actions: write # see whether another job is alive; start a successor
      contents: write # push the work branch and the hidden branch
      issues: write # comment, react and label
      pull-requests: write # open the pull request and request reviews
      statuses: write # publish the gates and the roll-up
      checks: read # see whether the project's own CI has passed
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          sparse-checkout: .github/towpath/action
          persist-credentials: false
      - uses: ./.github/towpath/action
        # Repository secrets, since not every plan has environments. To use one, add `environment:` to this job.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }} # zizmor: ignore[secrets-outside-env]
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }} # zizmor: ignore[secrets-outside-env]
          TOWPATH_SESSION_KEY: ${{ secrets.TOWPATH_SESSION_KEY }} # zizmor: ignore[secrets-outside-env]
