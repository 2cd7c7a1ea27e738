"""The dock widgets and controls of a whole nucleus."""
