"""Released code that the product no longer needs. Only `bot.replay` imports it."""
