"""Scores from a separate classifier, and pictures to judge by eye."""
