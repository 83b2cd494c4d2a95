"""Questions about a table and its models: factors, scenarios and evaluation."""
