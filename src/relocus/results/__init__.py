"""What the public functions return: views of the data model, and its findings in sentences."""
