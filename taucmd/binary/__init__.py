"""ELF and DWARF: from an address to its functions, files and lines. `program.py` is the way in."""
