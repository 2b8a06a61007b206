"""What the models know about a substitution: the contract, the layers, and the providers."""
