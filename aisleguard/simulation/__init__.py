"""Running shifts and long runs, and measuring them."""
