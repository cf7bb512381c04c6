version: 1
name: Reconcile two tables
kind: task
text: >
  Reconcile {first} with {second}. Match rows on {key}, each row at most once, and tell me of keys
  that repeat. Amounts agree if they differ by at most {tolerance}. Save reconciliation.xlsx with
  the sheets "Matched", "Amounts differ", "Only in first" and "Only in second". Show the count and
  the total of each sheet, and check that they explain the whole difference between the two tables'
  totals.
parameters:
- name: first
  type: file
  label: First table
- name: second
  type: file
  label: Second table
- name: key
  label: Match rows on
  default: the reference or ID that both have
- name: tolerance
  type: number
  label: Largest difference to accept
  default: '0.01'
