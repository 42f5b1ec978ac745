"""What a folder offers as a hub, whether it is served or searched in place."""
