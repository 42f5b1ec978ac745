"""Work that keeps a memory fed and small: recording, tidying and the heartbeat."""
