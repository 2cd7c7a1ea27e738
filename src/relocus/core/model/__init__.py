"""The data model: bins, the design, contacts, structures and test results. It computes little."""
