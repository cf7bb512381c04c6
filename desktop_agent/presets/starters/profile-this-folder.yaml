version: 1
name: Profile this folder
kind: task
text: >
  Profile every table in this folder. Show one table with a row for each file and sheet: its rows,
  its columns, its duplicate rows and the dates that it covers. Show a second table with a row for
  each column: its type, its share of blanks, its number of distinct values, and its lowest and
  highest value. Then say which problems I should know of before I use this data. Save no file.
