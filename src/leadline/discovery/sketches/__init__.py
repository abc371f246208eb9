"""What keys, relationships and similarity know of a column: its facts and its values."""
