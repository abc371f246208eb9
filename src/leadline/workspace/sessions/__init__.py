"""What a piece of work that reads rows has open: sources, an engine, plugins and fetched rows."""
