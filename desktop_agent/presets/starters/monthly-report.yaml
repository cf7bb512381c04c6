version: 1
name: Monthly report
kind: task
text: >
  From the tables in this folder, report on {measure} for the month that includes {month}. Show its
  total beside the month before, with the change, and a table by {group}. Draw a line chart of the
  last twelve months and a sorted bar chart by {group}. Save the figures and both charts in a Word
  document named "report YYYY-MM.docx". If there is no data for that month, say so and save nothing.
parameters:
- name: month
  type: date
  label: Any day in the month
- name: measure
  label: What to total
  default: revenue
- name: group
  label: Break it down by
  default: region
