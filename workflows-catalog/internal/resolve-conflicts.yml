# Not a workflow to start. Towpath runs this step when a merge into the work branch has conflicts.
schema_version: "1.0"
workflow:
  id: resolve-conflicts
  name: Resolve conflicts
inputs:
  files: { type: string, required: true }
  source: { type: string, required: true }
steps:
  - id: resolve-conflicts
    name: Resolve merge conflicts
    type: prompt
    role: merge
    timeout: 1800
    prompt: |
      # Role: Merge

      Towpath merged {{ inputs.source }} into this branch, and these files conflict:

      <files>
      {{ inputs.files }}
      </files>

      Text conflicts are marked in the files. A file without marks was changed on one side and deleted or replaced on
      the other. `git log --graph --stat` shows both histories.

      Settle each conflict so that what both sides meant survives, and remove every conflict mark. Change nothing else.
      If the two sides cannot both hold, leave the marks in place and say why: a person will then take over.
