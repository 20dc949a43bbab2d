type: object
required: [questions]
properties:
  questions: { $ref: questions.yml }
