# Needs the step in steps/checklist: towpath step add examples/steps/checklist
schema_version: "1.0"
workflow:
  id: open-tasks
  name: Open tasks
  version: "1.0.0"

inputs:
  file:
    type: string
    default: tasks.md

steps:
  - id: tasks
    type: checklist
    file: "{{ inputs.file }}"

  - id: each
    type: fan-out
    items: "{{ steps.tasks.output.open }}"
    step:
      id: note
      type: shell
      run: echo "{{ item }}" >> open-tasks.txt
