"""One aisleguard for a team: an HTTP API and a web page, over a queue that survives a crash."""
