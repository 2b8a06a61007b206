"""Outside data: the registry, the downloader and one parser per table."""
