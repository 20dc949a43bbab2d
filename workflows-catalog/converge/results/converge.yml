type: object
required: [checked, findings]
properties:
  checked: { type: array, items: { type: string, minLength: 1, maxLength: 300 } }
  findings:
    type: array
    items:
      type: object
      required: [source, type, summary]
      properties:
        source: { type: string, minLength: 1, maxLength: 300 }
        type: { enum: [missing, partial, contradicts, unrequested] }
        summary: { type: string, minLength: 1, maxLength: 1000 }
