"""What an environment can offer `learn` as its `learning_defaults`."""

from policies.methods.options import Defaults

__all__ = ["Defaults"]
