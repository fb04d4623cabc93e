"""The process that lives in the sandbox. It may import only the standard library and its own modules."""
