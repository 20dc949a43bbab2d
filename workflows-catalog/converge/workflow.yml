schema_version: "1.0"
workflow:
  id: converge
  name: Converge
  version: 1.0.0
  author: Towpath
  description: All ten Spec Kit steps, stopping only for decisions, until the code matches the spec.

inputs:
  spec: { type: string, required: true, prompt: "What should be built?" }
  principles: { type: string, default: "", prompt: "Principles for the constitution, if it is not filled in yet." }
  stack: { type: string, default: "", prompt: The tech stack for the plan. }
  checklist_focus: { type: string, default: "", prompt: What the checklist should look at. }
  design: { type: boolean, default: true, config_only: true, prompt: Design screens and visible text before planning. }
  analyze_attempts: { type: number, default: 3, prompt: "Attempts to make spec, plan and tasks agree." }
  converge_cycles: { type: number, default: 5, prompt: Cycles of implementing and comparing the code with the spec. }
  parallel_agents: { type: number, default: 5, enum: [1, 2, 3, 4, 5], prompt: Agents at once in parallel mode. }
  tasks_per_agent: { type: number, default: 10, prompt: The most tasks that one agent gets. }

vars:
  folder: "{{ context.feature_dir }}"
  spec: "{{ vars.folder }}/spec.md"
  design: "{{ vars.folder }}/design.md"
  plan: "{{ vars.folder }}/plan.md"
  tasks: "{{ vars.folder }}/tasks.md"
  checklists: "{{ vars.folder }}/checklists"
  # What was asked for. Converging adds to the tasks, so they are not part of it.
  intent: "{{ [vars.spec, vars.design, vars.plan] }}"
  # The spec and the design as the last design pass left them.
  frozen: "{{ last.frozen.output.fingerprint }}"
  found: "{{ steps.findings.output.found }}"
  left: "{{ steps.reanalyze.output.result }}"
  assignments: "{{ steps.due.output.assignments }}"
  assignment: "{{ item | default(vars.assignments[0]) }}"

# Keys that steps take with `use`. The two lists at the end are sub-workflows.
shared:
  after-spec: { timeout: 1800, report: brief, setup: false, requires_files: "{{ vars.spec }}" }
  after-tasks: { use: after-spec, requires_files: "{{ [vars.spec, vars.plan, vars.tasks] }}" }
  planner: { use: after-spec, role: planner }
  edit-documents: { use: after-tasks, type: prompt, role: planner }
  fingerprint: { name: Note the spec and the design, type: inspect, files: "{{ [vars.spec, vars.design] }}" }
  note-intent: { name: Note what was asked for, type: inspect, only_if: "{{ not issue }}", files: "{{ vars.intent }}" }

  edit-spec:
    use: after-spec
    type: prompt
    role: spec
    produces: "{{ vars.spec }}"
    paths: ["{{ vars.spec }}", "{{ vars.checklists }}/requirements.md"]

  analyze:
    use: after-tasks
    command: speckit.analyze
    role: qa
    instructions_file: prompts/analyze.md
    may_ask: false
    read_only: true
    result: { $ref: results/analyze.yml }

  implement:
    use: after-tasks
    command: speckit.implement
    role: builder
    input: { args: "Only these tasks: {{ vars.assignment.ids | join(', ') }}" }
    instructions_file: prompts/implement.md
    timeout: 5400
    setup: true
    paths: ["!{{ vars.folder }}/@(spec.md|design.md|plan.md|tasks.md)", "!{{ vars.checklists }}"]
    result: { $ref: results/implement.yml }

  design-pass:
    - id: screens
      name: Look for screens and visible text
      use: after-spec
      type: prompt
      only_if: "{{ inputs.design }}"
      role: designer
      prompt_file: prompts/screens.md
      read_only: true
      result: { $ref: results/screens.yml }
    - id: design
      name: Write the design
      use: after-spec
      command: speckit.design
      if_missing: instructions
      only_if: "{{ steps.screens.output.result.requirements or last.design or last.redesign }}"
      role: designer
      instructions_file: prompts/design.md
      produces: "{{ vars.design }}"
      paths: "{{ vars.folder }}/design*"
    - id: freeze
      name: Freeze the design
      type: gate
      only_if: "{{ steps.design.status == 'completed' }}"
      message: Freeze the design when it is right. Until then, send it back with a link to your mock-ups or with comments.
      options: [freeze, reject]
      hints: { freeze: to accept the design and go on }
      on_reject: revise
      rework: design
      show_file: "{{ vars.design }}"
    - { id: frozen, use: fingerprint }

  design-check:
    - { id: current, use: fingerprint, only_if: "{{ inputs.design }}" }
    - id: design-again
      use: design-pass
      only_if: "{{ inputs.design and (steps.current.output.fingerprint | default(vars.frozen)) != vars.frozen }}"
      override:
        design: { id: redesign, name: Check the design against the changed spec }
        freeze: { name: Freeze the design again, only_if: "{{ steps.redesign.status == 'completed' }}", rework: redesign }

steps:
  - id: project
    name: Check the project
    type: inspect
    commands: [speckit.constitution, speckit.specify, speckit.clarify, speckit.plan, speckit.checklist, speckit.tasks,
      speckit.analyze, speckit.implement, speckit.converge]
    files: .specify/memory/constitution.md

  - id: constitution
    name: Write the constitution
    command: speckit.constitution
    only_if: "{{ steps.project.output.missing or steps.project.output.placeholders }}"
    role: spec
    input: { args: "{{ inputs.principles }}" }
    instructions_file: prompts/constitution.md
    setup: false
    report: brief
    produces: .specify/memory/constitution.md
    paths: [.specify/memory, .specify/templates]

  - id: specify
    name: Write the spec
    command: speckit.specify
    role: spec
    input: { args: "{{ inputs.spec }}" }
    instructions_file: prompts/specify.md
    setup: false
    may_ask: false
    report: brief
    produces: "{{ vars.spec }}"
    paths: ["{{ vars.folder }}", .specify/feature.json]

  - id: clarification
    name: Clarify the spec
    type: do-while
    condition: "{{ steps.clarified.output.choice == 'more' }}"
    limit: { rounds: 100 }
    steps:
      # A step with `only_if: false` runs only when a gate sends a request for changes to it.
      - { id: change-spec, name: Change the spec, use: edit-spec, only_if: false, prompt_file: prompts/change-spec.md }
      - id: clarify
        name: Look for open questions
        use: after-spec
        command: speckit.clarify
        role: spec
        instructions_file: prompts/clarify.md
        may_ask: false
        read_only: true
        result: { $ref: results/clarify.yml }
      - { id: questions, name: Clarify the spec, type: ask, questions: "{{ steps.clarify.output.result.questions }}" }
      - id: write-answers
        name: Write the answers into the spec
        use: edit-spec
        only_if: "{{ steps.questions.output.answers }}"
        prompt_file: prompts/write-answers.md
      - id: clarified
        name: Is the spec clear?
        type: gate
        message: Does the spec say what you want, with nothing left open?
        options: [approve, more, reject]
        hints: { more: for another round of questions }
        on_reject: revise
        rework: change-spec
        show_file: "{{ vars.spec }}"

  - { id: first-design, use: design-pass }

  - id: plan
    name: Write the plan
    use: planner
    command: speckit.plan
    input: { args: "{{ inputs.stack }}" }
    instructions_file: prompts/plan.md
    produces: "{{ vars.plan }}"
    # Some versions of Spec Kit's plan also update the agent's context file.
    paths: "!{{ vars.folder }}/@(spec.md|design.md|checklists)"

  - id: checklist
    name: Write the checklist
    use: planner
    command: speckit.checklist
    input: { args: "{{ inputs.checklist_focus }}" }
    instructions_file: prompts/checklist.md
    produces: "{{ vars.checklists }}/*.md"
    paths: "{{ vars.checklists }}/*.md"

  - id: change-checklist
    name: Change the checklist or what it asks about
    use: planner
    type: prompt
    only_if: false
    prompt_file: prompts/change-checklist.md
    produces: "{{ vars.folder }}/**"
    paths: ["{{ vars.folder }}/**", "!{{ vars.design }}"]

  - { id: items, name: The checklist, type: checklists }

  - id: ticking
    name: Tick the checklist
    type: do-while
    condition: "{{ steps.ticked.output.open }}"
    limit: { rounds: 100 }
    steps:
      - id: tick
        name: Tick the checklist
        type: gate
        message: |-
          {{ steps.ticked.output.fault }}

          Which of these do the requirements meet? The run goes on once each is ticked or waived.

          {{ steps.ticked.output.list | default(steps.items.output.list) }}
        options: [tick, waive, approve, reject]
        hints:
          tick: <numbers> to tick them, as in `1 3-5` or `all`
          waive: "<numbers>: <reason> to go on without them"
          approve: once you have ticked them in the files
        on_reject: revise
        rework: change-checklist
      - id: ticked
        name: Record the checklist
        type: checklists
        decision:
          items: "{{ steps.ticked.output.items | default(steps.items.output.items) }}"
          choice: "{{ steps.tick.output.choice }}"
          text: "{{ steps.tick.output.text }}"

  - id: tasks
    name: List the tasks
    use: planner
    command: speckit.tasks
    instructions_file: prompts/tasks.md
    requires_files: "{{ [vars.spec, vars.plan] }}"
    produces: "{{ vars.tasks }}"
    paths: "{{ vars.tasks }}"

  # Goes round again whenever the spec or the design is no longer what the last design pass saw.
  - id: readiness
    name: Get ready to implement
    type: do-while
    condition: "{{ steps.mode.status == 'skipped' or (inputs.design and steps.decided.output.fingerprint != vars.frozen) }}"
    limit: { rounds: 5 }
    steps:
      - id: change
        name: Apply the change request
        use: edit-documents
        only_if: false
        prompt_file: prompts/change.md
        produces: "{{ vars.folder }}/**"
        paths: ["{{ vars.folder }}/**", "!{{ vars.checklists }}"]

      - { id: design-check, use: design-check, override: { freeze: { id: refreeze } } }

      - id: analysis
        name: Make spec, plan and tasks agree
        type: do-while
        condition: "{{ vars.left.mismatches or vars.left.questions }}"
        limit:
          rounds: "{{ inputs.analyze_attempts }}"
          note: |-
            Found: {{ vars.found.mismatches | map('problem') | join(' ') }} {{ steps.ambiguities.output.text }}
            Tried: {{ steps.settle.output.report }} {{ steps.fix.output.report }}
            Left: {{ vars.left.mismatches | map('problem') | join(' ') }} {{ vars.left.questions | map('text') | join(' ') }}
        steps:
          - { id: analyze, name: "Analyze spec, plan and tasks", use: analyze, only_if: "{{ loop.round == 1 }}" }
          # Keeps this round's findings for the note, as `reanalyze` is about to replace its own.
          - id: findings
            type: fan-in
            wait_for: [analyze]
            output: { found: "{{ steps.analyze.output.result | default(vars.left) }}" }
          - { id: ambiguities, name: Settle what is ambiguous, type: ask, questions: "{{ vars.found.questions }}" }
          - id: settle
            name: Write the decisions down
            use: edit-documents
            only_if: "{{ steps.ambiguities.output.answers }}"
            prompt_file: prompts/settle.md
            produces: "{{ vars.folder }}/**"
            paths: "{{ [vars.spec, vars.plan, vars.tasks] }}"
          - id: fix
            name: Fix the mismatches
            use: edit-documents
            only_if: "{{ vars.found.mismatches }}"
            prompt_file: prompts/fix.md
            paths: "{{ vars.folder }}/@({{ vars.found.mismatches | map('file') | join('|') }})"
          - { id: reanalyze, name: Analyze again, use: analyze, only_if: "{{ vars.found.mismatches or vars.found.questions }}" }

      - { id: analyzed, use: fingerprint }
      - { id: workload, name: Count the tasks, type: next-tasks, parallel: true }
      - id: mode
        name: Start implementing
        type: gate
        only_if: "{{ not inputs.design or (steps.analyzed.output.fingerprint | default(vars.frozen)) == vars.frozen }}"
        message: >-
          Spec, plan and tasks agree. Open tasks: {{ steps.workload.output.open }}, of which
          {{ steps.workload.output.side_by_side }} can be done side by side. Read the spec, the design if there is one,
          the plan and the tasks in `{{ vars.folder }}`. Should they be built?
        options: [approve, parallel, sequential, reject]
        hints:
          approve: to build them, with one agent at a time
          parallel: to build them, with independent tasks side by side
          sequential: is the same as approving
        on_reject: revise
        rework: change
        show_file: "{{ vars.tasks }}"
        covers: "{{ vars.intent }}"
      - { id: decided, use: fingerprint }

  - id: cycles
    name: Build until the code matches the spec
    type: do-while
    condition: "{{ steps.verdict.output.outcome != 'converged' }}"
    limit:
      rounds: "{{ inputs.converge_cycles }}"
      stuck_if: "{{ steps.verdict.output.repeated }}"
      note: |-
        Tried: {{ last.tick-tasks.output.ticked | default([]) | join(', ') }}. {{ last.tick-tasks.output.report }}
        Found: {{ steps.verdict.output.text }}
    steps:
      - id: implementation
        name: Implement the tasks
        type: do-while
        condition: "{{ steps.due.output.open > 0 }}"
        limit:
          rounds: 1000
          stuck_if: "{{ not steps.tick-tasks.output.ticked }}"
          note: "Ticked: {{ steps.tick-tasks.output.ticked | join(', ') | default('nothing') }}. {{ steps.tick-tasks.output.left | join(' ') }}"
        steps:
          - { id: design-check-midway, use: design-check, override: { freeze: { id: freeze-midway } } }
          - id: due
            name: Find the next tasks
            type: next-tasks
            parallel: "{{ steps.mode.output.choice == 'parallel' }}"
            per_agent: "{{ inputs.tasks_per_agent }}"
          - { id: implement, name: Implement tasks, use: implement, only_if: "{{ (vars.assignments | length) == 1 }}" }
          - id: side-by-side
            name: Implement tasks side by side
            type: fan-out
            only_if: "{{ (vars.assignments | length) > 1 }}"
            items: "{{ vars.assignments }}"
            max_concurrency: 5
            at_once: "{{ inputs.parallel_agents }}"
            isolate: worktree
            step: { id: implement-one, name: Implement tasks side by side, use: implement }
          - id: tick-tasks
            name: Tick the finished tasks
            type: tick-tasks
            only_if: "{{ vars.assignments }}"
            assignments: "{{ vars.assignments }}"
            results: "{{ steps.side-by-side.output.results | default([steps.implement.output]) }}"

      - id: comparison
        name: Compare the code with the spec
        type: do-while
        condition: "{{ steps.verdict.output.outcome == 'inconclusive' }}"
        limit: { rounds: 2, note: "{{ steps.verdict.output.text }}" }
        steps:
          - { id: before, name: Note the task list, type: next-tasks, snapshot: true }
          - { id: intent, use: note-intent }
          - id: tests
            name: Run the project's tests
            type: shell
            only_if: "{{ (config.test not in ['', none] or (config.checks == 'ci' and issue)) and not steps.before.output.open }}"
            run: "{{ config.test }}"
            timeout: 3600
            continue_on_error: true
            commit: false
            covers: diff
          - id: converge
            name: Compare the code with the spec
            use: after-tasks
            command: speckit.converge
            only_if: "{{ not steps.before.output.open }}"
            role: qa
            instructions_file: prompts/converge.md
            setup: true
            continue_on_error: true
            may_ask: false
            paths: "{{ vars.tasks }}"
            result: { $ref: results/converge.yml }
          - { id: verdict, name: "Does the code match the spec?", type: convergence, before: before, call: converge, tests: tests }
          # In a person's own folder an agent's stray edit stays, and the next comparison would be made against it.
          - { id: intent-after, use: note-intent }
          - id: intent-changed
            name: Check a change to the spec, design or plan
            type: gate
            only_if: "{{ steps.intent.output.fingerprint != steps.intent-after.output.fingerprint }}"
            message: >-
              The spec, design or plan in `{{ vars.folder }}` changed while the code was being compared with
              them. Undo any change that is not yours, then approve.
            on_reject: retry

      - id: unrequested
        name: Check for code that nobody asked for
        type: ask
        questions: "{{ steps.verdict.output.questions }}"

  - id: old-failures
    name: Accept the tests that failed before
    type: gate
    only_if: "{{ last.tests.status == 'failed' and not last.tests.output.needs_fix }}"
    message: The code matches the spec, but tests fail that also fail without this change. Should it be delivered anyway?
    on_reject: revise
    rework: cycles
    covers: diff

  - id: branch
    name: Find the branch
    type: shell
    only_if: "{{ not issue }}"
    run: git branch --show-current 2>/dev/null | tr -d '\n'

  - id: delivered
    name: The code matches the spec
    type: announce
    only_if: "{{ issue }}"
    message: "{{ last.verdict.output.text }} The work is in this pull request, and the spec in `{{ vars.folder }}`."

  - id: delivered-here
    name: The code matches the spec
    type: announce
    only_if: "{{ not issue }}"
    message: >-
      The work is in this folder, on the branch `{{ steps.branch.output.stdout | default('(none)') }}`, for you to commit
      and open a pull request with. The spec is in `{{ vars.folder }}`.
