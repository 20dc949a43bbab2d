schema_version: "1.0"
workflow:
  id: fix
  name: Fix
  version: 1.0.0
  author: Towpath
  description: One change that you ask for, on a pull request that a person wrote, and then the project's checks.

inputs:
  change:
    type: string
    required: true
    prompt: What should change?
  spec:
    type: string
    default: ""
    prompt: What is the pull request as a whole meant to do?

steps:
  - id: deliver
    name: Change and check
    type: do-while
    condition: "{{ steps.checks.output.needs_fix }}"
    limit: { rounds: 2, when_reached: continue }
    steps:
      - id: fix
        name: Make the change
        type: prompt
        role: builder
        prompt_file: fix.md
        timeout: 3600
        session: { continue: fix }
        # Not `produces`: an agent that finds nothing to change ends the run with its reason.
        paths: ["**"]

      - id: checks
        name: Run the project's checks
        type: shell
        # The pull request's own CI runs in any case, and nothing here waits for it.
        only_if: "{{ config.test not in ['', none] and config.checks != 'ci' }}"
        run: "{{ config.test }}"
        timeout: 3600
        continue_on_error: true
        commit: false
        covers: diff
