# Not a workflow to start. Towpath runs this step when a merge into the work branch has conflicts.
schema_version: "1.0"
workflow:
  id: resolve-conflicts
  name: Resolve conflicts
inputs:
  conflicts: { type: string, required: true }
  source: { type: string, required: true }
  ours: { type: string, required: true }
  theirs: { type: string, required: true }
steps:
  - id: resolve-conflicts
    name: Resolve merge conflicts
    type: prompt
    role: merge
    timeout: 1800
    may_ask: false
    result:
      type: object
      required: [resolutions]
      properties:
        resolutions:
          type: array
          items:
            type: object
            required: [path, take, reason]
            properties:
              path: { type: string }
              take: { enum: [declined, ours, theirs, combined] }
              reason: { type: string, minLength: 1 }
    prompt: |
      # Role: Merge

      Towpath merged {{ inputs.source }} into this branch. Each line here is one conflict:

      <conflicts>
      {{ inputs.conflicts }}
      </conflicts>

      "Ours" is this branch's work, at {{ inputs.ours }}. "Theirs" is other people's work, at {{ inputs.theirs }}.
      `git show <commit>:<path>` gives either side of a file, `git ls-tree <commit> <path>` its mode, and
      `git log <commit> -- <path>` why it changed. Only text conflicts are marked in the files. For any other kind,
      the file that you see is just one side, and that settles nothing.

      Give one resolution for each conflict, with its `path` and a reason of one sentence, which people will read:

      - `combined`: you edited the files so that what both sides meant survives. Prefer this, and use it whenever you
        edited by hand. Leave no conflict mark and no `temporary` file.
      - `ours` or `theirs`: the whole file as that side has it, which may mean deleted. Leave the file alone, and Towpath
        puts that version in place. The other side's change is lost, so take one only if nothing needs that change.
      - `declined`: both sides cannot hold, or you cannot tell which should. A person then takes over.

      Change nothing else.
