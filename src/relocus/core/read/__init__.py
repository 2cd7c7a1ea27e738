"""Files and tables into the model. No layer above this one parses an input."""
