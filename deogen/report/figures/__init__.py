"""Every figure, drawn once as SVG for the report, the application and notebooks."""
