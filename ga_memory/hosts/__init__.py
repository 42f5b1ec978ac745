"""Living inside an agent: hooks, the GenericAgent plugin and the MCP server."""
