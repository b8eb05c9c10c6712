"""How a setting is declared, and the settings that belong to no feature."""
