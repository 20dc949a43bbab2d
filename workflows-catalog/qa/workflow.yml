schema_version: "1.0"
workflow:
  id: qa
  name: QA review
  version: 1.0.0
  author: Towpath
  description: The project's checks and one QA report for a pull request that a person wrote. It changes nothing unless you ask.

inputs:
  spec:
    type: string
    default: ""
    prompt: What is the change meant to do?

board:
  actions:
    - { command: qa, about: Review the pull request again, from: review, force: qa }
    - { command: fix, about: "Have an agent fix what was found, or what you say after it", from: fix, force: [fix, qa] }

steps:
  - id: fix
    name: Make the change
    type: prompt
    # Only `/fix` runs it.
    only_if: false
    role: builder
    prompt_file: fix.md
    timeout: 3600
    paths: ["**"]

  # Words after `/qa` go to this step, and so reach the agent inside it.
  - id: review
    type: sub-workflow
    steps:
      - id: checks
        name: Run the project's checks
        type: shell
        only_if: "{{ config.test not in ['', none] or (config.checks == 'ci' and issue) }}"
        run: "{{ config.test }}"
        timeout: 3600
        continue_on_error: true
        commit: false
        covers: diff

      - id: qa
        name: QA review
        type: prompt
        # A push never pays for another review. Only `/qa` does.
        only_if: "{{ not last.qa }}"
        role: qa
        prompt_file: qa.md
        timeout: 1800
        read_only: true
        result: review
        report: true

  - id: accept
    name: Act on the review
    type: gate
    only_if: "{{ last.qa.verdict == 'rejected' or steps.checks.status == 'failed' }}"
    message: This pull request has not passed its review or its checks. Have it fixed, or push a fix and ask for another review.
    options: [approve]
    hints: { approve: to accept the change as it is }
    on_reject: skip
    covers: diff
