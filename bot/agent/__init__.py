"""The model, its tools and the loop that joins them."""
