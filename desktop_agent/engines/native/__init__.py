"""The engines that are part of Windows and macOS, and so need nothing installed."""
