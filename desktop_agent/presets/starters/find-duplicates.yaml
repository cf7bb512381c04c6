version: 1
name: Find duplicates
kind: task
text: >
  Find the duplicate rows in {table}, comparing these columns: {columns}. Treat values as the same
  when they are {match}. Show how many groups and surplus rows there are. Save every row that has
  a duplicate as duplicates.xlsx, with a group number and its row number in the table, so that each
  group sits together. Leave {table} as it is.
parameters:
- name: table
  type: file
- name: columns
  label: Columns to compare
  default: all
- name: match
  type: choice
  label: Values count as the same when
  default: equal but for case and spaces
  choices:
  - exactly equal
  - equal but for case and spaces
  - alike but for small spelling mistakes
