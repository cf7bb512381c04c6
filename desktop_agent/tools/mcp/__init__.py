"""MCP servers as tools. The SDK is imported only when a server is opened."""
