"""Swift-Sarsa: its state, its kernel, its files and its classes."""
