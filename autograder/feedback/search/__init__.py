"""Finding the faulty line: small edits to the student's own code, tried on the public cases."""
