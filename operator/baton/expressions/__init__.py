"""References, substitution and guards."""
