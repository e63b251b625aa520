"""What an answer is called with and what it gave: values, comparison, the public checks."""
