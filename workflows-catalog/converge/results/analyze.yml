type: object
required: [mismatches, questions]
properties:
  questions: { $ref: questions.yml }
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
        problem: { type: string, minLength: 1, maxLength: 1000 }
        fix: { type: string, minLength: 1, maxLength: 1000 }
