type: array
maxItems: 8
items:
  type: object
  required: [text, options, recommended]
  properties:
    text: { type: string, minLength: 1, maxLength: 1500 }
    options: { type: array, minItems: 2, maxItems: 5, items: { type: string, minLength: 1, maxLength: 300 } }
    recommended: { type: integer, minimum: 1 }
