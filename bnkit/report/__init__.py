"""Charts, the HTML report and the explorer."""
