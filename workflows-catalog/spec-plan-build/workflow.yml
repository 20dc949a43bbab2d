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

steps:
  - id: write-spec
    name: Write the spec
    type: prompt
    role: spec
    prompt_file: prompts/spec.md
    timeout: 1800
    produces: ["{{ context.feature_dir }}/spec.md"]
    paths: ["{{ context.feature_dir }}/spec.md"]

  - id: spec
    name: Review the spec
    type: gate
    message: Is this spec what you want built?
    on_reject: revise
    show_file: "{{ context.feature_dir }}/spec.md"
    covers: ["{{ context.feature_dir }}/spec.md"]

  - id: write-plan
    name: Write the plan
    type: prompt
    role: planner
    prompt_file: prompts/plan.md
    timeout: 1800
    produces: ["{{ context.feature_dir }}/plan.md"]
    paths: ["{{ context.feature_dir }}/plan.md"]

  - id: plan
    name: Review the plan
    type: gate
    message: Should the build follow this plan?
    on_reject: revise
    show_file: "{{ context.feature_dir }}/plan.md"
    covers: ["{{ context.feature_dir }}/plan.md"]

  - id: deliver
    type: do-while
    condition: "{{ steps.qa.output.result.verdict != 'approved' or steps.checks.status == 'failed' }}"
    max_iterations: 3
    steps:
      - id: build
        name: Build the change
        type: prompt
        role: builder
        prompt_file: prompts/build.md
        timeout: 5400
        session: { continue: build }
        produces: ["**"]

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
        prompt_file: prompts/qa.md
        timeout: 1800
        read_only: true
        result: review
        report: true
        covers: diff

  - id: review
    name: Review the code
    type: gate
    message: Is this change ready to merge?
    on_reject: revise
    rework: deliver
    covers: diff
