"""Users, and what each may see and do: `entrance` makes a `visit`, whose `guard` decides."""
