"""The work of all layers behind one class, for programs, the MCP server and `status`."""
