"""Association rules: mining, measures, thresholds and rule graphs."""
