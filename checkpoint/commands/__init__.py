"""The commands: each reads its arguments, calls the logic and prints the result."""
