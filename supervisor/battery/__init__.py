"""The battery rule: every robot keeps enough charge to reach a charger."""
