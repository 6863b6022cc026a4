"""Long jobs: sources cut into pieces, which are detected here or on an executor, and kept until the end."""
