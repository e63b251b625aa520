"""Tools for whoever writes a course: stubs, stored checks, proof, handout."""
