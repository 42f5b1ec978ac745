"""L4: GenericAgent's session logs, their monthly archives and their history."""
