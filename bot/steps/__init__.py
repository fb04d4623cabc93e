"""The action's steps. `gate` and `announce` need only the standard library."""
