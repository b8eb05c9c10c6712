"""Results as text: the overview, and the tables and figures that the views share."""
