type: object
required: [tests]
properties:
  tests:
    type: array
    items:
      type: object
      required: [criterion, file, name, held_back]
      properties:
        criterion: { type: string }
        file: { type: string }
        name: { type: string, minLength: 1 }
        held_back: { type: string, minLength: 1 }
        already_met: { type: boolean }
  stubs:
    type: array
    items:
      type: object
      required: [file, source]
      properties: { file: { type: string }, source: { type: string } }
  untestable:
    type: array
    items:
      type: object
      required: [criterion, reason]
      properties: { criterion: { type: string }, reason: { type: string, minLength: 1 } }
