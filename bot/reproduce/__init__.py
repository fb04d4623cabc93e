"""`reproduce`: is this bug real, and which commit caused or fixed it? Start at reproducer.py."""
