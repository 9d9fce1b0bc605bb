"""What users read: metrics, bounds, verdicts and pages. It sees flat records only."""
