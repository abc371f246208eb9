"""What the names of tables and columns say about keys and references."""
