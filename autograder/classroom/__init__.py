"""A class: who handed in what, the stored results, the policy, and each grade."""
