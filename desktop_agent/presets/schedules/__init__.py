"""Presets that run unattended.

Each schedule is a file, and an entry in the system's scheduler that hands that file to the command
line every few minutes. The system only wakes the app: `deciding` says what is due, missed or new.
"""
