version: 1
name: Merge files
kind: task
text: >
  Stack the tables of all files whose names match {files} into one table, with a column "Source
  file" for the file that each row came from. Leave out {result} itself. Line columns up by name,
  and tell me of any column that some files lack. Show how many rows each file gave, check that
  they add up to the merged table's rows, and save it as {result}.
parameters:
- name: files
  label: Files to merge
  default: '*'
- name: result
  label: Save as
  default: merged.xlsx
