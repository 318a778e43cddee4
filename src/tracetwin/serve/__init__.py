"""A twin on the wire: the application's routes, MCP, the data plane and the episodes' controls.

`Site.handle` turns one request into one response and touches no socket. A connection, the stdio loop
and the httpx transport only carry bytes to it.
"""
