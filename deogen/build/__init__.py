"""Everything that makes shipped data; prediction never imports it."""
