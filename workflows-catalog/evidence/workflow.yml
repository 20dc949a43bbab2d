schema_version: "1.0"
workflow:
  id: evidence
  name: Evidence
  version: 1.0.0
  author: Towpath
  description: Works through a Kiro, cc-sdd or Spec Kit spec, and ticks a task only when its tests went red, then green.

inputs:
  feature: { type: string, default: "", prompt: "Which spec, if there are several?" }
  task: { type: string, default: "", prompt: "Only this task, with its sub-tasks." }
  parallel: { type: number, default: 1, prompt: How many tasks may be built side by side. }
  check: { type: boolean, default: false, prompt: "Judge the ticks that have no evidence, and build nothing." }

  attempts: { type: number, default: 3, config_only: true, prompt: Attempts at a task or its tests before a person is asked. }
  runner:
    type: string
    default: auto
    enum: [auto, jest, vitest, node, pytest, go, junit]
    config_only: true
    prompt: The test runner that the test command starts.
  repeats: { type: number, default: 2, config_only: true, prompt: "Runs of each criterion's test, to tell whether it is flaky." }
  test_timeout: { type: number, default: 1800, config_only: true, prompt: Seconds for one run of the test command. }
  test_paths: { type: string, default: "", config_only: true, prompt: More globs of tests and their support files. }
  protect: { type: string, default: "", config_only: true, prompt: More globs of files that no agent may change. }
  conclude:
    type: boolean
    default: true
    config_only: true
    prompt: End with the verdict. A workflow that calls this one and changes more gives it later.

vars:
  labels: "{{ issue.labels | default([]) | join(',') | lower | split(',') }}"
  is_bug: "{{ (issue.type | default('') | lower) == 'bug' or 'bug' in vars.labels }}"

shared:
  attempts:
    type: do-while
    condition: "{{ steps.green.output.again }}"
    max_iterations: 1000
    steps:
      - id: implement
        name: Build the task
        type: prompt
        role: builder
        prompt_file: prompts/build.md
        timeout: 5400
        session: { continue: implement, only_if: "{{ loop.round > 1 }}" }
        result:
          type: object
          required: [summary]
          properties: { summary: { type: string } }
      - id: green
        name: Test the build
        type: judge-green
        task: "{{ item.id }}"
        last: "{{ loop.round >= inputs.attempts }}"

board:
  actions:
    - { command: judge, about: "Read the spec again, and test and build what is open or out of date", from: read-spec }

steps:
  - id: read-spec
    name: Read the spec
    type: judge-spec
    feature: "{{ inputs.feature }}"
    bug: "{{ vars.is_bug }}"
    task: "{{ inputs.task }}"
    parallel: "{{ inputs.parallel }}"
    check: "{{ inputs.check }}"
    runner: "{{ inputs.runner }}"
    repeats: "{{ inputs.repeats }}"
    timeout: "{{ inputs.test_timeout }}"
    test_paths: "{{ inputs.test_paths }}"
    protect: "{{ inputs.protect }}"

  - id: work
    name: Work through the spec
    type: do-while
    condition: "{{ steps.next.output.action != 'done' }}"
    max_iterations: 100000
    steps:
      - { id: next, name: See what is next, type: judge-next }

      - id: tests
        name: Write failing tests
        type: do-while
        only_if: "{{ steps.next.output.action == 'test' }}"
        condition: "{{ not steps.red.output.passed }}"
        limit: { rounds: "{{ inputs.attempts }}", note: "{{ steps.red.output.facts }}" }
        steps:
          - id: write-tests
            name: Write the criteria's tests
            type: prompt
            role: test-author
            prompt_file: prompts/tests.md
            timeout: 3600
            session: { continue: write-tests, only_if: "{{ loop.round > 1 }}" }
            result: { $ref: results/tests.yml }
          - id: red
            name: Show the tests failing
            type: judge-red
            tests: "{{ steps.write-tests.output.result }}"

      - id: waivers
        type: do-while
        only_if: "{{ steps.next.output.action == 'waive' }}"
        condition: "{{ steps.record-waiver.output.refusal }}"
        max_iterations: 1000
        steps:
          - id: waiver
            name: Waive what cannot be tested
            type: gate
            message: |
              {{ steps.record-waiver.output.refusal }}

              No test can show these criteria.

              {{ steps.next.output.list }}
            options: [waive, retest, abort]
            hints:
              waive: <ids> <reason> to go on without a test, in your name
              retest: <how to test it> to ask for a test after all
          - { id: record-waiver, name: Record the decision, type: judge-decision, gate: waiver }

      - id: reproduced
        type: if
        condition: "{{ steps.next.output.confirm }}"
        then:
          - id: confirm
            name: Confirm the reproductions
            type: gate
            message: |
              Do these tests capture the bug? The tests of the expected behavior fail today, and those of the behavior that must not change pass.

              {{ steps.next.output.list }}
            on_reject: revise
            rework: write-tests
          - { id: record-confirmation, name: Record the confirmation, type: judge-decision, gate: confirm }

      - id: tasks
        name: Attempt the tasks
        type: if
        only_if: "{{ steps.next.output.action == 'build' }}"
        condition: "{{ (steps.next.output.tasks | length) > 1 }}"
        then:
          - id: side-by-side
            type: fan-out
            items: "{{ steps.next.output.tasks }}"
            max_concurrency: 16
            isolate: worktree
            step: { id: attempts, use: attempts }
        else:
          - id: alone
            type: fan-out
            items: "{{ steps.next.output.tasks }}"
            step: { id: attempts, use: attempts }

      - id: tick
        name: Record the evidence
        type: judge-tick
        only_if: "{{ steps.next.output.action == 'build' }}"

      - id: hand-over
        type: do-while
        only_if: "{{ steps.tick.output.set_aside and not inputs.check }}"
        condition: "{{ steps.record-choice.output.refusal }}"
        max_iterations: 1000
        steps:
          - id: set-aside
            name: Decide on work that was set aside
            type: gate
            message: |
              {{ steps.record-choice.output.refusal }}

              The work named below was not accepted, and was taken off the branch. What should happen next?

              ~~~~~~text
              {{ steps.tick.output.facts }}
              ~~~~~~
            options: [again, retest, waive, skip]
            hints:
              again: <advice> to start new attempts
              retest: <what is wrong with the tests> to have them written again
              waive: <ids> <reason> to go on without those criteria, in your name
              skip: to leave this task open and go on to the next
            on_reject: revise
            rework: next
          - { id: record-choice, name: Record the decision, type: judge-decision, gate: set-aside }

  - id: evidence
    name: Evidence
    type: judge-report
    only_if: "{{ inputs.conclude }}"
