version: 1
name: Tidy file names
kind: task
text: >
  Rename the files in this folder in one style: {style}. Write any date in a name as YYYY-MM-DD, or
  as YYYY-MM if it has no day. Drop words such as "copy of" and doubled spaces. Keep each file's
  ending, its subfolder and its content. Never let one file replace another: if two would get the
  same name, number them. Show a table of the old and new names.
parameters:
- name: style
  type: choice
  default: Words with spaces
  choices:
  - Words with spaces
  - lower-case-with-hyphens
  - lower_case_with_underscores
