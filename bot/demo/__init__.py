"""`glovebox demo`: a small project with a bug, and a scripted model that fixes it."""
