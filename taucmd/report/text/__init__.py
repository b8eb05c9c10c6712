"""Results as text: the overview, and a module for each family of views."""
