schema_version: "1.0"
workflow:
  id: qa
  name: QA review
  version: 1.0.0
  author: Towpath
  description: The project's checks and one QA report for a pull request that a person wrote. It changes nothing.

inputs:
  spec:
    type: string
    default: ""
    prompt: What is the change meant to do?

board:
  actions:
    - { command: qa, about: Review the pull request again, from: checks }

steps:
  - id: checks
    name: Run the project's checks
    type: shell
    run: "{{ config.test | default('echo No test command is configured.') }}"
    timeout: 3600
    continue_on_error: true
    commit: false
    covers: diff

  - id: qa
    name: QA review
    type: prompt
    role: qa
    prompt_file: qa.md
    timeout: 1800
    read_only: true
    result: review
    report: true

  - id: accept
    name: Act on the review
    type: gate
    only_if: "{{ steps.qa.output.result.verdict == 'rejected' or steps.checks.status == 'failed' }}"
    message: The last review did not pass the change. Once a fix is pushed, ask for another.
    options: [approve]
    hints: { approve: to accept the change as it is }
    on_reject: skip
    covers: diff
