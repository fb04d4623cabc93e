"""The first release's rules for a verdict. They are frozen: its bundles replay by them."""
