"""Results as a page that opens offline."""
