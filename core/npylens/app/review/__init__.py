"""What the window shows of the similarity check: ranked lists to review, and the map."""
