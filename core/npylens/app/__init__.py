"""What the window asks for: visits, pages, drafts, advice and jobs."""
