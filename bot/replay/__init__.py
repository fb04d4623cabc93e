"""A recorded run, made again by the real pipeline and compared with its log."""
