"""`glovebox backtest`: how often the model would have fixed this repository's own bugs."""
