"""Scans and photographs. Their libraries are added to the sandbox when they are first needed."""
