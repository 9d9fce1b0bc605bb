"""What is stored: run folders, results, policies, traces and replays."""
