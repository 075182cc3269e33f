"""The task of predicting a number."""
