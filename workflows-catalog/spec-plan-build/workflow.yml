schema_version: "1.0"
workflow:
  id: spec-plan-build
  name: Spec, Plan, Build
  version: 1.0.0
  author: Towpath
  description: A spec and a plan for you to approve, then the build, the project's checks, a QA review and yours.

inputs:
  spec:
    type: string
    required: true
    prompt: What should be built?
  type:
    type: string
    default: auto
    enum: [auto, feature, task, bug]
    prompt: A feature needs a spec and a plan; a task or a bug goes straight to the Builder. auto reads the issue.
  with_spec: { type: boolean, default: false, prompt: "Write a spec first, for a task or a bug too." }
  with_plan: { type: boolean, default: false, prompt: "Write a plan first, for a task or a bug too." }
  evidence: { type: boolean, default: false, prompt: Have each criterion of the spec shown by a test that goes from red to green. }

  auto_plan: { type: boolean, default: false, config_only: true, prompt: Start the Planner without an approval of the spec. }
  auto_build: { type: boolean, default: false, config_only: true, prompt: Start the Builder without an approval of the plan. }
  auto_qa: { type: boolean, default: true, config_only: true, prompt: Start QA when a build is done. }
  auto_fix: { type: boolean, default: true, config_only: true, prompt: Send a rejection or a failed check back to the Builder. }
  auto_describe: { type: boolean, default: true, config_only: true, prompt: Write the pull request's title and description. }
  fresh_qa: { type: boolean, default: false, config_only: true, prompt: Always start QA in a fresh session. }
  fresh_fix: { type: boolean, default: false, config_only: true, prompt: Always start the Builder in a fresh session. }
  qa_after_change: { type: boolean, default: true, config_only: true, prompt: Run QA again when approved code changes. }
  qa_rounds: { type: number, default: 3, config_only: true, prompt: Rounds of building and QA before a person is asked. }

vars:
  spec: "{{ context.feature_dir }}/spec.md"
  plan: "{{ context.feature_dir }}/plan.md"
  judge: "{{ config.workflows.evidence.inputs }}"

  # An issue is a feature unless its type says otherwise, or without such a type, a label.
  issue_type: "{{ issue.type | default('') | lower }}"
  labels: "{{ issue.labels | default([]) | join(',') | lower | split(',') }}"
  labelled_small: "{{ 'task' in vars.labels or 'bug' in vars.labels }}"
  issue_is_small: "{{ vars.issue_type in ['task', 'bug'] or (vars.issue_type != 'feature' and vars.labelled_small) }}"
  is_feature: "{{ inputs.type == 'feature' or (inputs.type == 'auto' and not vars.issue_is_small) }}"

  approved: "{{ last.qa.verdict == 'approved' }}"
  rejected: "{{ last.qa.verdict == 'rejected' }}"
  qa_is_due: "{{ inputs.qa_after_change or not vars.approved }}"
  # QA has approved, or the Builder has had its rounds.
  qa_is_over: "{{ steps.qa.status == 'completed' and (vars.approved or inputs.auto_fix) }}"

shared:
  goal: { command: goal, about: Have the Builder work until your goal is met, goal: build, force: build }
  reset-implementation:
    command: reset implementation
    about: Drop the build, and keep the spec and the plan
    lanes: [in-progress, blocked, ai-review, human-review]
    # The judge's evidence is about tests and code that the reset takes back.
    restore: { keep: ["{{ context.feature_dir }}", "!{{ context.feature_dir }}/evidence.json"] }

board:
  lanes:
    backlog: { name: Backlog, without: revise }
    spec-ready: { name: Spec Ready }
    ready-for-dev: { name: Ready for Dev }
    in-progress: { name: In Progress, without: approve }
    blocked: { name: Blocked / Needs Input }
    ai-review: { name: AI Review }
    human-review: { name: Human Review }
    closed: { name: Closed, final: true }
  marks:
    QA Rejected: "{{ vars.rejected }}"
  actions:
    - { command: spec, about: Start the Spec agent, lanes: backlog, passes: start, force: write-spec }
    - command: spec
      about: Have the spec written or changed as you describe
      lanes: [spec-ready, ready-for-dev]
      needs_text: true
      redo: write-spec
      force: write-spec

    - command: plan
      about: Start the Planner
      lanes: backlog
      only_if: "{{ not vars.is_feature }}"
      passes: start
      skip: write-spec
      force: write-plan
    - { command: plan, about: Approve the spec and start the Planner, lanes: spec-ready, passes: spec, force: write-plan }
    - command: plan
      about: Have the plan changed as you describe
      lanes: ready-for-dev
      needs_text: true
      redo: write-plan
      force: write-plan

    - command: build
      about: Start the Builder
      lanes: backlog
      only_if: "{{ not vars.is_feature }}"
      passes: start
      skip: [write-spec, write-plan]
    - command: build
      about: Approve the spec and start the Builder, without a plan
      lanes: spec-ready
      only_if: "{{ not vars.is_feature }}"
      passes: spec
      skip: write-plan
    - { command: build, about: Approve the plan and start the Builder, lanes: ready-for-dev, passes: plan }

    - use: goal
      lanes: backlog
      only_if: "{{ not vars.is_feature }}"
      passes: start
      skip: [write-spec, write-plan]
    - { use: goal, lanes: spec-ready, only_if: "{{ not vars.is_feature }}", passes: spec, skip: write-plan }
    - { use: goal, lanes: ready-for-dev, passes: plan }
    - { use: goal, lanes: [in-progress, blocked, ai-review, human-review], from: deliver }
    - { use: goal, lanes: in-progress }

    - command: fix
      about: Have the Builder address QA's findings or a failing check
      lanes: [in-progress, blocked, human-review]
      only_if: "{{ vars.rejected or last.checks.status == 'failed' }}"
      from: deliver
    - { command: qa, about: Ask for a QA review, lanes: [blocked, ai-review, human-review], from: deliver, skip: build, force: qa }
    - command: judge
      about: Have what is out of date tested and built again
      lanes: [blocked, ai-review, human-review]
      only_if: "{{ inputs.evidence }}"
      from: judged-build
    - { command: describe, about: Have the title and description written, lanes: human-review, redo: describe, force: describe }

    - { use: reset-implementation, only_if: "{{ last.write-plan.status == 'completed' }}", from: plan, force: plan }
    - { use: reset-implementation, only_if: "{{ last.write-spec.status == 'completed' }}", from: spec, force: spec }
    - { use: reset-implementation, only_if: "{{ not vars.is_feature }}", from: start, force: start }
    - { command: reset, about: Drop all of the work and start over, from: start, force: start, restore: true }

steps:
  # Only a reset stops here: it starts nothing by itself.
  - id: start
    name: Start again
    type: gate
    only_if: false
    lane: backlog
    message: The work was reset. Nothing runs until someone says how to start.
    options: [approve]
    on_reject: skip

  - id: write-spec
    name: Write the spec
    type: prompt
    only_if: "{{ vars.is_feature or inputs.with_spec or inputs.evidence }}"
    lane: backlog
    blocked_lane: blocked
    role: spec
    prompt_file: prompts/spec.md
    setup: false
    timeout: 1800
    produces: "{{ vars.spec }}"
    paths: "{{ vars.spec }}"

  - id: spec
    name: Review the spec
    type: gate
    only_if: "{{ steps.write-spec.status == 'completed' and not inputs.auto_plan }}"
    lane: spec-ready
    message: Is this spec what you want built?
    on_reject: revise
    rework: write-spec
    show_file: "{{ vars.spec }}"
    covers: "{{ vars.spec }}"

  - id: write-plan
    name: Write the plan
    type: prompt
    only_if: "{{ steps.write-spec.status == 'completed' or inputs.with_plan or last.write-plan }}"
    lane: spec-ready
    blocked_lane: blocked
    role: planner
    prompt_file: prompts/plan.md
    setup: false
    timeout: 1800
    produces: "{{ vars.plan }}"
    paths: "{{ vars.plan }}"

  - id: plan
    name: Review the plan
    type: gate
    only_if: "{{ steps.write-plan.status == 'completed' and not inputs.auto_build }}"
    lane: ready-for-dev
    message: Should the build follow this plan?
    on_reject: revise
    rework: write-plan
    show_file: "{{ vars.plan }}"
    covers: "{{ vars.plan }}"

  - id: judged-build
    name: "Build each criterion, test first"
    type: workflow
    only_if: "{{ inputs.evidence }}"
    lane: in-progress
    blocked_lane: blocked
    workflow: evidence
    input:
      feature: "{{ context.feature_dir }}"
      conclude: false
      attempts: "{{ vars.judge.attempts | default(3) }}"
      runner: "{{ vars.judge.runner | default('auto') }}"
      repeats: "{{ vars.judge.repeats | default(2) }}"
      test_timeout: "{{ vars.judge.test_timeout | default(1800) }}"
      test_paths: "{{ vars.judge.test_paths | default }}"
      protect: "{{ vars.judge.protect | default }}"

  - id: deliver
    name: Build and QA
    type: do-while
    condition: "{{ inputs.auto_fix and (steps.qa.output.result.verdict == 'rejected' or steps.checks.output.needs_fix) }}"
    limit:
      rounds: "{{ inputs.qa_rounds }}"
      stuck_if: "{{ steps.qa.output.result.repeated or (steps.checks.output.reused and not vars.rejected) }}"
      when_reached: continue
    steps:
      - id: build
        name: Build the change
        type: prompt
        # Under the judge the first build is done already.
        only_if: "{{ not inputs.evidence or last.checks }}"
        lane: in-progress
        blocked_lane: blocked
        role: builder
        prompt_file: prompts/build.md
        timeout: 5400
        session: { continue: build, only_if: "{{ not inputs.fresh_fix }}" }
        produces: ["**"]

      - id: checks
        name: Run the project's checks
        type: shell
        only_if: "{{ config.test not in ['', none] or (config.checks == 'ci' and issue) }}"
        lane: ai-review
        run: "{{ config.test }}"
        timeout: 3600
        continue_on_error: true
        commit: false
        covers: diff

      - id: qa
        name: QA review
        type: prompt
        only_if: "{{ inputs.auto_qa and vars.qa_is_due }}"
        lane: ai-review
        role: qa
        prompt_file: prompts/qa.md
        timeout: 1800
        session: { continue: qa, only_if: "{{ not inputs.fresh_qa }}" }
        read_only: true
        result: review
        report: true
        covers: diff

  - id: evidence
    name: Evidence
    type: judge-report
    only_if: "{{ inputs.evidence }}"
    continue_on_error: true

  - id: describe
    name: Write the title and description
    type: prompt
    only_if: "{{ inputs.auto_describe and issue and (vars.qa_is_over or not vars.qa_is_due) }}"
    lane: human-review
    role: builder
    prompt_file: prompts/describe.md
    timeout: 900
    session: { fork: build }
    read_only: true
    result: pull-request

  - id: review
    name: Review the code
    type: gate
    lane:
      ai-review: "{{ steps.qa.status == 'skipped' and vars.qa_is_due }}"
      in-progress: "{{ vars.rejected and not inputs.auto_fix and not last.qa.output.result.repeated }}"
      human-review: true
    message: Is this change ready to merge?
    on_reject: revise
    rework: deliver
    covers: diff
    ci_fixes: 2
