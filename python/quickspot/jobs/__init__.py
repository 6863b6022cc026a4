"""Long jobs: sources cut into chunks, which are detected here or on an executor, and kept until the end."""
