step:
  type_key: checklist
  name: Checklist
  version: "1.0.0"
  description: Lists the open items of a Markdown checklist, and can insist that there are none.
