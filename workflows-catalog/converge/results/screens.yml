type: object
required: [requirements]
properties:
  requirements: { type: array, items: { type: string, minLength: 1, maxLength: 300 } }
