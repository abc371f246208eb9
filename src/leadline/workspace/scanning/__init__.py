"""A scan, from `scan.py`. `discover`, `glance` and `recrawl` are partial ones, for loads."""
