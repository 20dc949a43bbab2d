schema_version: "1.0"
workflow:
  id: speckit
  name: Spec Kit cycle
  version: 1.0.0
  author: Towpath
  description: Spec Kit's specify, plan, tasks and implement, with a gate after the spec and after the plan.

inputs:
  spec:
    type: string
    required: true
    prompt: What should be built?
  integration:
    type: string
    default: auto
    prompt: Which agent should do the work?
  scope:
    type: string
    default: full
    enum: [full, backend-only, frontend-only]

steps:
  - id: specify
    name: Write the spec
    command: speckit.specify
    setup: false
    role: spec
    integration: "{{ inputs.integration }}"
    input:
      args: "{{ inputs.spec }}"
    produces: ["{{ context.feature_dir }}/spec.md"]

  - id: review-spec
    name: Review the spec
    type: gate
    message: Is this spec what you want built?
    options: [approve, reject]
    on_reject: abort
    show_file: "{{ context.feature_dir }}/spec.md"
    covers: ["{{ context.feature_dir }}/spec.md"]

  - id: plan
    name: Write the plan
    command: speckit.plan
    setup: false
    role: planner
    integration: "{{ inputs.integration }}"
    input:
      args: "{{ inputs.spec }}"
    produces: ["{{ context.feature_dir }}/plan.md"]

  - id: review-plan
    name: Review the plan
    type: gate
    message: Should the work follow this plan?
    options: [approve, reject]
    on_reject: abort
    show_file: "{{ context.feature_dir }}/plan.md"
    covers: ["{{ context.feature_dir }}/plan.md"]

  - id: tasks
    name: List the tasks
    command: speckit.tasks
    setup: false
    role: planner
    integration: "{{ inputs.integration }}"
    input:
      args: "{{ inputs.spec }}"
    produces: ["{{ context.feature_dir }}/tasks.md"]

  - id: implement
    name: Implement the tasks
    command: speckit.implement
    role: builder
    integration: "{{ inputs.integration }}"
    input:
      args: "{{ inputs.spec }}"
    produces: ["!{{ context.feature_dir }}"]

  # Not `checks`, which an overlay may have added.
  - id: project-checks
    name: Run the project's checks
    type: shell
    only_if: "{{ config.test not in ['', none] or (config.checks == 'ci' and issue) }}"
    run: "{{ config.test }}"
    timeout: 3600
    continue_on_error: true
    commit: false
    covers: diff

  - id: old-failures
    name: Accept the tests that failed before
    type: gate
    only_if: "{{ last['project-checks'].status == 'failed' and not last['project-checks'].output.needs_fix }}"
    message: Tests fail that also fail without this change. Should it be delivered anyway?
    on_reject: revise
    rework: implement
    covers: diff
