"""The public home of `Defaults`. The methods themselves are in `policies.methods`."""
