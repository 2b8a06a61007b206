"""What the models know about a substitution, and the atlas that stores it."""
