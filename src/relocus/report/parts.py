"""These parts can be exported. The flags and the form read this module, so it imports nothing."""

PARTS = {
    "table": "Supplementary tables (Excel and TSV)",
    "genes": "Genes and their background, for enrichment (text)",
    "bed": "Regions (BED)",
    "bedgraph": "Effect, q and relocalization (bedGraph)",
    "directions": "Where it went (coloured BED, signed bedGraph)",
    "probes": "Probe pairs for FISH (BED, TSV)",
    "cif": "Structures for PyMOL or ChimeraX (mmCIF)",
    "spacewalk": "Structures for Spacewalk (.sw)",
    "multimds": "Structures and relocalization (multiMDS)",
    "svg": "Figures (SVG)",
    "pdf": "Figures (PDF)",
    "report": "Report (HTML)",
}
DEFAULT_PARTS = tuple(name for name in PARTS if name not in ("pdf", "report"))
