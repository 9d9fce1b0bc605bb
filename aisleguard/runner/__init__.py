"""How a study's work gets done and kept: tasks, the processes that run them, and the store of what is finished."""
