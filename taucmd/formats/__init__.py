"""Other tools' files, and our archive."""
