"""The controls between the model and the world."""
