"""Presets, their schedules, and exports."""
