type: object
required: [tasks]
properties:
  tasks:
    type: array
    items:
      type: object
      required: [id, outcome, note]
      properties:
        id: { type: string, minLength: 1, maxLength: 300 }
        outcome: { enum: [built, no-change-needed, unfinished] }
        note: { type: string, minLength: 1, maxLength: 1000 }
