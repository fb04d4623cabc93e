rules:
  unpinned-uses:
    config:
      policies:
        # A workflow in this repository cannot hold the hash of the commit that holds it.
        glovebox-dev/glovebox/*: ref-pin
        "*": hash-pin
