"""The grader's workers: starting them, and confining them."""
