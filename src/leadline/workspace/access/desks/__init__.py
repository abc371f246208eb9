"""What a signed-in user can ask for, one desk a subject. Each asks the guard first."""
