"""Pattern mining on any table."""
