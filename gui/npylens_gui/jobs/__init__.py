"""Long work: the queue, its bar, and what a job offers once it has ended."""
