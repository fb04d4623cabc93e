"""Ways to start the worker under a `SandboxSpec`."""
