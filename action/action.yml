name: Towpath
description: Takes a labelled issue through a spec-driven workflow on a pull request.
inputs:
  token:
    description: The job's GitHub token. Agents and project code never see it.
    default: ${{ github.token }}
  app-url:
    description: The address of the Towpath App, to act as it instead of with `token`. The job needs `id-token` permission.
    required: false
  ref-prefix:
    description: Where runs are stored. Move it under refs/heads/ to protect it with a ruleset.
    default: refs/towpath
  job-minutes:
    description: The job's timeout-minutes. Before it is reached, the job saves the run and starts its successor.
    default: "360"
runs:
  using: node24
  main: index.mjs
