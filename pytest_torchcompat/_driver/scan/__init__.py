"""From source to findings and edits. Nothing here runs the project's code, or needs torch."""
