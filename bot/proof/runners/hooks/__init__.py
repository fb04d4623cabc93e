"""Code that runs in the sandbox, inside or in front of a project's own runner.

It must work with old versions of each language and runner, and can import nothing else of Glovebox's.
Each hook acts only if GLOVEBOX_RESULTS is set, and hides that variable from the tests, so that a runner
which a test starts reports nothing.
"""
