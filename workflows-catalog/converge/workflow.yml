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
  tasks_per_agent: { type: number, default: 10, prompt: The most tasks of one phase that one agent gets. }

steps:
  - id: project
    name: Check the project
    type: inspect
    commands:
      - speckit.constitution
      - speckit.specify
      - speckit.clarify
      - speckit.plan
      - speckit.checklist
      - speckit.tasks
      - speckit.analyze
      - speckit.implement
      - speckit.converge
    files: &constitution .specify/memory/constitution.md

  - id: constitution
    name: Write the constitution
    command: speckit.constitution
    only_if: "{{ steps.project.output.missing or steps.project.output.placeholders }}"
    role: spec
    input: { args: "{{ inputs.principles }}" }
    instructions_file: prompts/constitution.md
    report: brief
    produces: *constitution
    paths: [.specify/memory, .specify/templates]

  - id: specify
    name: Write the spec
    command: speckit.specify
    role: spec
    input: { args: "{{ inputs.spec }}" }
    instructions_file: prompts/specify.md
    may_ask: false
    report: brief
    produces: &spec "{{ context.feature_dir }}/spec.md"
    paths: ["{{ context.feature_dir }}", .specify/feature.json]

  - id: clarification
    name: Clarify the spec
    type: do-while
    condition: "{{ steps.clarified.output.choice == 'more' }}"
    limit: &as-long-as-people-like { rounds: 100 }
    steps:
      # A step with `only_if: false` runs only when a gate sends a request for changes to it.
      - id: change-spec
        name: Change the spec
        type: prompt
        only_if: false
        role: spec
        prompt_file: prompts/change-spec.md
        <<: &writer { timeout: 1800, report: brief, requires_files: *spec }
        produces: *spec
        paths: &spec-files [*spec, "{{ context.feature_dir }}/checklists/requirements.md"]

      - id: clarify
        name: Look for open questions
        command: speckit.clarify
        role: spec
        instructions_file: prompts/clarify.md
        <<: *writer
        may_ask: false
        read_only: true
        result:
          type: object
          required: [questions]
          properties:
            questions: &questions
              type: array
              maxItems: 8
              items:
                type: object
                required: [text, options, recommended]
                properties:
                  text: { type: string, minLength: 1, maxLength: 1500 }
                  options: { type: array, minItems: 2, maxItems: 5, items: &line { type: string, minLength: 1, maxLength: 300 } }
                  recommended: { type: integer, minimum: 1 }

      - id: questions
        name: Clarify the spec
        type: ask
        questions: "{{ steps.clarify.output.result.questions }}"

      - id: write-answers
        name: Write the answers into the spec
        type: prompt
        only_if: "{{ steps.questions.output.answers }}"
        role: spec
        prompt_file: prompts/write-answers.md
        <<: *writer
        produces: *spec
        paths: *spec-files

      - id: clarified
        name: Is the spec clear?
        type: gate
        message: Does the spec say what you want, with nothing left open?
        options: [approve, more, reject]
        hints: { more: for another round of questions }
        on_reject: revise
        rework: change-spec
        show_file: *spec

  - &screens
    id: screens
    name: Look for screens and visible text
    type: prompt
    only_if: "{{ inputs.design }}"
    role: designer
    prompt_file: prompts/screens.md
    <<: *writer
    read_only: true
    result:
      type: object
      required: [requirements]
      properties:
        requirements: { type: array, items: *line }

  - &design
    id: design
    name: Write the design
    command: speckit.design
    if_missing: instructions
    only_if: "{{ steps.screens.output.result.requirements }}"
    role: designer
    instructions_file: prompts/design.md
    <<: *writer
    produces: &design-file "{{ context.feature_dir }}/design.md"
    paths: ["{{ context.feature_dir }}/design*"]

  - &freeze
    id: freeze
    name: Freeze the design
    type: gate
    only_if: "{{ steps.design.status == 'completed' }}"
    message: Freeze the design when it is right. Until then, send it back with a link to your mock-ups or with comments.
    options: [freeze, reject]
    hints: { freeze: to accept the design and go on }
    on_reject: revise
    rework: design
    show_file: *design-file

  - &fingerprint
    id: frozen
    name: Note the spec and the design
    type: inspect
    files: [*spec, *design-file]

  - id: plan
    name: Write the plan
    command: speckit.plan
    role: planner
    input: { args: "{{ inputs.stack }}" }
    instructions_file: prompts/plan.md
    <<: *writer
    produces: &plan "{{ context.feature_dir }}/plan.md"
    # Some versions of Spec Kit's plan also update the agent's context file.
    paths: ["!{{ context.feature_dir }}/@(spec.md|design.md|checklists)"]

  - id: checklist
    name: Write the checklist
    command: speckit.checklist
    role: planner
    input: { args: "{{ inputs.checklist_focus }}" }
    instructions_file: prompts/checklist.md
    <<: *writer
    produces: &checklists "{{ context.feature_dir }}/checklists/*.md"
    paths: *checklists

  - id: change-checklist
    name: Change the checklist or what it asks about
    type: prompt
    only_if: false
    role: planner
    prompt_file: prompts/change-checklist.md
    <<: *writer
    produces: &feature "{{ context.feature_dir }}/**"
    paths: [*feature, "!{{ context.feature_dir }}/design.md"]

  - id: items
    name: The checklist
    type: checklists

  - id: ticking
    name: Tick the checklist
    type: do-while
    condition: "{{ steps.ticked.output.open }}"
    limit: *as-long-as-people-like
    steps:
      - id: tick
        name: Tick the checklist
        type: gate
        message: |-
          {{ steps.ticked.output.fault }} The numbers still open in the list above: {{ steps.ticked.output.open | default(steps.items.output.open) | join(', ') | default('none') }}.

          Which of them do the requirements meet? The run goes on once each is ticked or waived.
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
    command: speckit.tasks
    role: planner
    instructions_file: prompts/tasks.md
    <<: *writer
    requires_files: [*spec, *plan]
    produces: &tasks "{{ context.feature_dir }}/tasks.md"
    paths: *tasks

  # Goes round again whenever the spec or the design is no longer what the design step last saw.
  - id: readiness
    name: Get ready to implement
    type: do-while
    condition: >-
      {{ steps.mode.status == 'skipped' or (inputs.design and
        steps.decided.output.fingerprint != (last.refrozen.output.fingerprint | default(steps.frozen.output.fingerprint))) }}
    limit: { rounds: 5 }
    steps:
      - id: change
        name: Apply the change request
        type: prompt
        only_if: false
        role: planner
        prompt_file: prompts/change.md
        <<: &planner { <<: *writer, requires_files: [*spec, *plan, *tasks] }
        produces: *feature
        paths: [*feature, &not-checklists "!{{ context.feature_dir }}/checklists"]

      - { <<: *fingerprint, id: current }

      - id: design-check
        name: Check the design again
        type: if
        condition: >-
          {{ inputs.design and
            steps.current.output.fingerprint != (last.refrozen.output.fingerprint | default(steps.frozen.output.fingerprint)) }}
        then:
          - { <<: *screens, id: screens-again }
          - <<: *design
            id: redesign
            name: Check the design against the changed spec
            only_if: "{{ steps.screens-again.output.result.requirements or last.freeze or last.refreeze }}"
          - <<: *freeze
            id: refreeze
            name: Freeze the design again
            only_if: "{{ steps.redesign.status == 'completed' }}"
            rework: redesign
          - { <<: *fingerprint, id: refrozen }

      - id: analysis
        name: Make spec, plan and tasks agree
        type: do-while
        condition: "{{ steps.reanalyze.output.result.mismatches or steps.reanalyze.output.result.questions }}"
        limit:
          rounds: "{{ inputs.analyze_attempts }}"
          note: |-
            Found: {{ steps.findings.output.found.mismatches | map('problem') | join(' ') }} {{ steps.ambiguities.output.text }}
            Tried: {{ steps.settle.output.report }} {{ steps.fix.output.report }}
            Left: {{ steps.reanalyze.output.result.mismatches | map('problem') | join(' ') }} {{ steps.reanalyze.output.result.questions | map('text') | join(' ') }}
        steps:
          - &analyze
            id: analyze
            name: Analyze spec, plan and tasks
            command: speckit.analyze
            only_if: "{{ loop.round == 1 }}"
            role: qa
            instructions_file: prompts/analyze.md
            <<: *planner
            may_ask: false
            read_only: true
            result:
              type: object
              required: [mismatches, questions]
              properties:
                questions: *questions
                mismatches:
                  type: array
                  items:
                    type: object
                    required: [file, problem, fix]
                    properties:
                      # The name becomes part of the fixer's `paths`, so it can hold no glob and no `..`.
                      file:
                        type: string
                        pattern: '^((spec|design|plan|tasks|data-model|research|quickstart)\.md|contracts(/[\w-][\w.-]*)+)$'
                      problem: &sentence { type: string, minLength: 1, maxLength: 1000 }
                      fix: *sentence

          - id: findings
            name: Take the latest findings
            type: fan-in
            wait_for: [analyze]
            output:
              found: "{{ steps.analyze.output.result | default(steps.reanalyze.output.result) }}"

          - id: ambiguities
            name: Settle what is ambiguous
            type: ask
            questions: "{{ steps.findings.output.found.questions }}"

          - id: settle
            name: Write the decisions down
            type: prompt
            only_if: "{{ steps.ambiguities.output.answers }}"
            role: planner
            prompt_file: prompts/settle.md
            <<: *planner
            produces: *feature
            paths: [*spec, *plan, *tasks]

          - id: fix
            name: Fix the mismatches
            type: prompt
            only_if: "{{ steps.findings.output.found.mismatches }}"
            role: planner
            prompt_file: prompts/fix.md
            <<: *planner
            paths: "{{ context.feature_dir }}/@({{ steps.findings.output.found.mismatches | map('file') | join('|') }})"

          - <<: *analyze
            id: reanalyze
            name: Analyze again
            only_if: "{{ steps.findings.output.found.mismatches or steps.findings.output.found.questions }}"

      - { <<: *fingerprint, id: analyzed }

      - id: workload
        name: Count the tasks
        type: next-tasks
        parallel: true

      - id: mode
        name: Start implementing
        type: gate
        only_if: >-
          {{ not inputs.design or
            steps.analyzed.output.fingerprint == (last.refrozen.output.fingerprint | default(steps.frozen.output.fingerprint)) }}
        message: >-
          Spec, plan and tasks agree. Open tasks: {{ steps.workload.output.open }}, of which
          {{ steps.workload.output.side_by_side }} can be done side by side. Read the spec, the design if there is one,
          the plan and the tasks in `{{ context.feature_dir }}`. Should they be built?
        options: [sequential, parallel, reject]
        hints:
          sequential: to approve, and build with one agent at a time
          parallel: to approve, and build independent tasks side by side
        on_reject: revise
        rework: change
        # Converging adds to the tasks, so they are shown but not covered.
        show_file: *tasks
        covers: [*spec, *design-file, *plan]

      - { <<: *fingerprint, id: decided }

  - id: cycles
    name: Converge
    type: do-while
    condition: "{{ steps.verdict.output.outcome != 'converged' }}"
    limit:
      rounds: "{{ inputs.converge_cycles }}"
      stuck_if: "{{ steps.verdict.output.repeated }}"
      note: |-
        Tried: {{ last.tick-tasks.output.ticked | default([]) | join(', ') }}. {{ last.implement.output.report }}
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
          - { <<: *fingerprint, id: midway, only_if: "{{ inputs.design }}" }

          - id: design-check-midway
            name: Check the design again
            type: if
            condition: >-
              {{ inputs.design and steps.midway.output.fingerprint !=
                (steps.frozen-midway.output.fingerprint | default(steps.decided.output.fingerprint)) }}
            then:
              - { <<: *screens, id: screens-midway }
              - <<: *design
                id: redesign-midway
                name: Check the design against the changed spec
                only_if: "{{ steps.screens-midway.output.result.requirements or last.freeze or last.refreeze or last.freeze-midway }}"
              - <<: *freeze
                id: freeze-midway
                name: Freeze the design again
                only_if: "{{ steps.redesign-midway.status == 'completed' }}"
                rework: redesign-midway
              - { <<: *fingerprint, id: frozen-midway }

          - id: due
            name: Find the next tasks
            type: next-tasks
            parallel: "{{ steps.mode.output.choice == 'parallel' }}"
            per_agent: "{{ inputs.tasks_per_agent }}"

          - &implement
            id: implement
            name: Implement tasks
            command: speckit.implement
            only_if: "{{ (steps.due.output.assignments | length) == 1 }}"
            role: builder
            input: { args: "Only these tasks: {{ steps.due.output.assignments[0].ids | join(', ') }}" }
            instructions_file: prompts/implement.md
            <<: *planner
            timeout: 5400
            paths: ["!{{ context.feature_dir }}/@(spec.md|design.md|plan.md|tasks.md)", *not-checklists]
            result:
              type: object
              required: [tasks]
              properties:
                tasks:
                  type: array
                  items:
                    type: object
                    required: [id, outcome, note]
                    properties:
                      id: *line
                      outcome: { enum: [built, no-change-needed, unfinished] }
                      note: *sentence

          - id: side-by-side
            name: Implement tasks side by side
            type: fan-out
            only_if: "{{ (steps.due.output.assignments | length) > 1 }}"
            items: "{{ steps.due.output.assignments }}"
            max_concurrency: 5
            at_once: "{{ inputs.parallel_agents }}"
            isolate: worktree
            step:
              <<: *implement
              id: implement-one
              name: Implement one task
              only_if: true
              input: { args: "Only these tasks: {{ item.ids | join(', ') }}" }

          - id: tick-tasks
            name: Tick the finished tasks
            type: tick-tasks
            only_if: "{{ steps.due.output.assignments }}"
            assignments: "{{ steps.due.output.assignments }}"
            results: "{{ steps.side-by-side.output.results | default([steps.implement.output]) }}"

      - id: comparison
        name: Compare the code with the spec
        type: do-while
        condition: "{{ steps.verdict.output.outcome == 'inconclusive' }}"
        limit: { rounds: 2, note: "{{ steps.verdict.output.text }}" }
        steps:
          - id: before
            name: Note the task list
            type: next-tasks
            snapshot: true

          - &intent
            id: intent
            name: Note what was asked for
            type: inspect
            only_if: "{{ not issue }}"
            files: [*spec, *design-file, *plan]

          - id: tests
            name: Run the project's tests
            type: shell
            only_if: "{{ config.test and steps.before.output.open == 0 }}"
            run: "{{ config.test }}"
            timeout: 3600
            continue_on_error: true
            commit: false

          - id: converge
            name: Compare the code with the spec
            command: speckit.converge
            only_if: "{{ steps.before.output.open == 0 }}"
            role: qa
            instructions_file: prompts/converge.md
            <<: *planner
            continue_on_error: true
            may_ask: false
            paths: *tasks
            result:
              type: object
              required: [checked, findings]
              properties:
                checked: { type: array, items: *line }
                findings:
                  type: array
                  items:
                    type: object
                    required: [source, type, summary]
                    properties:
                      source: *line
                      type: { enum: [missing, partial, contradicts, unrequested] }
                      summary: *sentence

          - id: verdict
            name: Has it converged?
            type: convergence
            before: before
            call: converge
            tests: tests

          # In a person's own folder an agent's stray edit stays, and the next comparison would be made against it.
          - { <<: *intent, id: intent-after }

          - id: intent-changed
            name: Look over a change to what was asked for
            type: gate
            only_if: "{{ steps.intent.output.fingerprint != steps.intent-after.output.fingerprint }}"
            message: >-
              The spec, design or plan in `{{ context.feature_dir }}` changed while the code was being compared with
              them. Undo any change that is not yours, then approve.
            on_reject: retry

      - id: unrequested
        name: Check for code that nobody asked for
        type: ask
        questions: "{{ steps.verdict.output.questions }}"

  - id: branch
    name: Find the branch
    type: shell
    run: git branch --show-current 2>/dev/null | tr -d '\n'

  - id: delivered
    name: The code matches the spec
    type: announce
    only_if: "{{ issue }}"
    message: The work is on the branch `{{ steps.branch.output.stdout }}`, in this pull request. The spec is in `{{ context.feature_dir }}`.

  - id: delivered-here
    name: The code matches the spec
    type: announce
    only_if: "{{ not issue }}"
    message: >-
      The work is in this folder, on the branch `{{ steps.branch.output.stdout | default('(none)') }}`, for you to commit
      and open a pull request with. The spec is in `{{ context.feature_dir }}`.
