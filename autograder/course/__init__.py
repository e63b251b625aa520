"""A course on disk: course.toml and the two folders of each exercise."""
