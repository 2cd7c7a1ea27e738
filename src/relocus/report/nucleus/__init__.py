"""The figures, page, tables and structure files of a whole nucleus."""
