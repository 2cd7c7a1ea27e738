"""Finding what one read is worth in each pixel of a balanced, scaled or rounded map."""
