"""The MCP server, through which a manager agent runs the same broker."""
