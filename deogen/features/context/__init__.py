"""What is known of a gene or a region: gene scores, domains, pathways and interfaces."""
